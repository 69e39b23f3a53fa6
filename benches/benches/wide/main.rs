//! A wide suite of kernels that nobody tuned, beside the same loops in OpenMP and CUDA. Every
//! answer is checked against the peer's, after the first call and again after the last.
//!
//! Words after `--` narrow the run: a space (`cpu`, `gpu`), groups (`stencils`, ..) and kernels
//! (`transpose`, ..). A number replaces the size. Other words change the run:
//!
//! | Word | Effect |
//! |---|---|
//! | `small` | sizes that only check the answers |
//! | `fast` | `#[kernel(fast_math)]` beside `-Ofast` and `--use_fast_math`; it needs the feature `fast_math` |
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

#[cfg(feature = "fast_math")]
include!(concat!(env!("OUT_DIR"), "/fast_kernels.rs"));

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use choice::Choice;
use job::{Group, Size};
use peers::Language;
use run::Method;
use wakeline::prelude::*;

/// A group of this name runs only when it is asked for, so that nobody tunes for it.
const HELD_BACK: &str = "held_back";

/// The kernels that were named, alone or by their group, or the usual ones if none was.
fn narrow<E>(choice: &Choice, mut groups: Vec<Group<E>>) -> Vec<Group<E>> {
    let is_named = |group: &Group<E>| {
        choice.is_given(group.name) || group.entries.iter().any(|it| choice.is_given(it.name))
    };
    if !groups.iter().any(is_named) {
        groups.retain(|group| group.name != HELD_BACK);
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
    let (groups, title) = match method.is_fast {
        false => (kernels::groups(), title.to_owned()),
        #[cfg(feature = "fast_math")]
        true => (fast_kernels::groups(), format!("{title}, fast math")),
        #[cfg(not(feature = "fast_math"))]
        true => return Err("`fast` needs `--features fast_math`".into()),
    };
    run::compare(exec, &title, &narrow(choice, groups), choice, &method)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let choice = Choice::from_arguments();
    let spaces = choice.among(&["cpu", "gpu"]);
    let (is_fast, mut is_right) = (choice.is_given("fast"), true);
    if spaces.contains(&"cpu") {
        let exec = Cpu::new();
        let (peer, span) = (Some(Language::OpenMp), Duration::from_millis(15));
        let method = Method { peer, is_fast, size: Size::Cpu, rounds: 5, span };
        is_right &= compare(&choice, &exec, &format!("CPU, {} threads", exec.threads()), method)?;
    }
    if spaces.contains(&"gpu") {
        let peer = Some(if choice.is_given("openmp") { Language::OpenMp } else { Language::Cuda });
        let method =
            Method { peer, is_fast, size: Size::Gpu, rounds: 3, span: Duration::from_millis(4) };
        match Gpu::new() {
            Ok(exec) => is_right &= compare(&choice, &exec, exec.device_name(), method)?,
            Err(cause) => println!("\nNo GPU benchmarks: {cause}"),
        }
    }
    Ok(if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
