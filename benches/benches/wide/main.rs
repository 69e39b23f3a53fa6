//! A wide suite of kernels that nobody tuned, beside the same loops in OpenMP and CUDA. Every
//! answer is checked against the peer's, after the first call and again after the last.
//!
//! Words after `--` narrow the run: a space (`cpu`, `gpu`), groups (`stencils`, ..) and kernels
//! (`transpose`, ..). A number replaces the size. Other words change the run:
//!
//! | Word | Effect |
//! |---|---|
//! | `small` | sizes that only check the answers |
//! | `alone` | no peer |
//! | `openmp` | OpenMP is the GPU's peer too, to check a device that has no CUDA |

#[path = "../spaces/choice.rs"]
mod choice;
#[path = "../spaces/peer.rs"]
#[expect(dead_code, reason = "this benchmark chooses the level of optimisation")]
mod peer;

mod data;
mod job;
mod kernels;
mod peers;
mod run;

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use choice::Choice;
use job::{Group, Size};
use peers::Language;
use run::Method;
use wakeline::prelude::*;

/// The kernels that were named, alone or by their group, or the usual ones if none was.
fn narrow<E>(choice: &Choice, mut groups: Vec<Group<E>>) -> Vec<Group<E>> {
    let is_named = |group: &Group<E>| {
        choice.is_given(group.name) || group.entries.iter().any(|it| choice.is_given(it.name))
    };
    if !groups.iter().any(is_named) {
        groups.retain(|group| group.name != kernels::HELD_BACK);
        return groups;
    }
    groups.retain(is_named);
    for group in groups.iter_mut().filter(|group| !choice.is_given(group.name)) {
        group.entries.retain(|entry| choice.is_given(entry.name));
    }
    groups
}

/// Says whether every answer was right.
fn compare<E: ExecutionSpace>(
    choice: &Choice,
    exec: &E,
    title: &str,
    mut method: Method,
) -> Result<bool, Box<dyn Error>> {
    if choice.is_given("small") {
        method = Method { size: Size::Small, rounds: 1, span: Duration::ZERO, ..method };
    }
    if choice.is_given("alone") {
        method.peer = None;
    }
    run::compare(exec, title, &narrow(choice, kernels::groups()), choice, &method)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let choice = Choice::from_arguments();
    let spaces = choice.among(&["cpu", "gpu"]);
    let mut is_right = true;
    if spaces.contains(&"cpu") {
        let exec = Cpu::new();
        let (peer, span) = (Some(Language::OpenMp), Duration::from_millis(15));
        let method = Method { peer, size: Size::Cpu, rounds: 5, span };
        is_right &= compare(&choice, &exec, &format!("CPU, {} threads", exec.threads()), method)?;
    }
    if spaces.contains(&"gpu") {
        let peer = Some(if choice.is_given("openmp") { Language::OpenMp } else { Language::Cuda });
        let method = Method { peer, size: Size::Gpu, rounds: 3, span: Duration::from_millis(4) };
        match Gpu::new() {
            Ok(exec) => is_right &= compare(&choice, &exec, exec.device_name(), method)?,
            Err(cause) => println!("\nNo GPU benchmarks: {cause}"),
        }
    }
    Ok(if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
