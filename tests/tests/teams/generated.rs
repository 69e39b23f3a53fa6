//! Random team kernels give the same results on the GPU as on the CPU, which runs them as plain Rust.

use std::process::Command;

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};
use wakeline_test_kernels::teams::{Line, Plane, Visitor, visit_all};

use crate::SIZES;
use crate::operands::{Case, LINE, Operands, PLANE};

/// The contents of all views, or `None` after a fault.
type Outcome = Option<Vec<Vec<u32>>>;

fn outcome<E: ExecutionSpace>(
    exec: &E,
    case: Case,
    launch: impl Fn(&mut Operands<E>) -> Result<()>,
) -> Result<Outcome> {
    let mut operands = Operands::new(exec, case);
    match launch(&mut operands).and_then(|()| exec.fence("")) {
        Err(error) if error.kind() == ErrorKind::KernelFault => Ok(None),
        launched => {
            launched.and_then(|()| operands.views.iter().map(View::to_vec).collect()).map(Some)
        }
    }
}

fn difference(found: &[Vec<u32>], expected: &[Vec<u32>]) -> String {
    let counts =
        found.iter().zip(expected).map(|(a, b)| a.iter().zip(b).filter(|(a, b)| a != b).count());
    format!("the number of wrong elements in each view is {:?}", Vec::from_iter(counts))
}

struct Comparison {
    cpu: Cpu,
    gpu: Gpu,
    /// At how many team sizes each program runs. Each takes a shader, which is slow to compile.
    sizes: usize,
    runs: usize,
    faults: usize,
    wrong: Vec<String>,
}

impl Comparison {
    fn compare(
        &mut self,
        (program, source): (u64, &str),
        on_cpu: impl Fn(&mut Operands<Cpu>) -> Result<()>,
        on_gpu: impl Fn(&mut Operands<Gpu>) -> Result<()>,
    ) {
        for turn in program as usize..program as usize + self.sizes {
            let (team_size, is_column_major) = (SIZES[3 * turn % SIZES.len()], turn % 2 == 0);
            let lens =
                if team_size.is_some() { &[0, 1, 7, 33, 64, 129, 300][..] } else { &[40; 3] };
            for (&len, trap) in lens.iter().flat_map(|len| [(len, 6), (len, len % 6)]) {
                let case = Case { seed: self.runs as u64, len, trap, team_size, is_column_major };
                let expected = outcome(&self.cpu, case, &on_cpu).unwrap();
                assert!(expected.is_some() || trap < 6, "program {program} faults:\n{source}");
                self.runs += 1;
                self.faults += usize::from(expected.is_none());
                let problem = match outcome(&self.gpu, case, &on_gpu) {
                    Ok(found) if found == expected => continue,
                    Ok(None) => "only the GPU faults".into(),
                    Ok(_) if expected.is_none() => "only the CPU faults".into(),
                    Ok(Some(found)) => difference(&found, &expected.unwrap()),
                    Err(error) => error.to_string(),
                };
                return self
                    .wrong
                    .push(format!("program {program}, {case:?}: {problem}\n{source}"));
            }
        }
    }
}

impl Visitor for Comparison {
    fn line<B: Line>(&mut self, seed: u64, source: &'static str, tile: [usize; 1]) {
        let (cpu, gpu) = (self.cpu.clone(), self.gpu.clone());
        self.compare(
            (seed, source),
            |operands| cpu.parallel_for("", LINE, operands.line::<B>(tile)?()),
            |operands| gpu.parallel_for("", LINE, operands.line::<B>(tile)?()),
        );
    }

    fn plane<B: Plane>(&mut self, seed: u64, source: &'static str, tile: [usize; 2]) {
        let (cpu, gpu) = (self.cpu.clone(), self.gpu.clone());
        self.compare(
            (seed, source),
            |operands| cpu.parallel_for("", PLANE, operands.plane::<B>(tile)?()),
            |operands| gpu.parallel_for("", PLANE, operands.plane::<B>(tile)?()),
        );
    }
}

/// `WAKELINE_TEAM_SIZES=7` runs each program at every size.
#[test]
#[ignore = "needs a Vulkan driver"]
fn random_programs_match_the_cpu() -> Result<()> {
    let sizes = std::env::var("WAKELINE_TEAM_SIZES").map_or(1, |it| it.parse().unwrap());
    let (cpu, gpu) = (Cpu::new(), Gpu::new()?);
    let mut comparison = Comparison { cpu, gpu, sizes, runs: 0, faults: 0, wrong: Vec::new() };
    visit_all(&mut comparison);
    let Comparison { runs, faults, wrong, .. } = comparison;
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    println!("{faults} of {runs} runs faulted");
    assert!(faults > 0, "no lane faulted");
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn they_also_match_with_no_subgroup_operations_and_the_least_limits() {
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["generated::random_programs_match_the_cpu", "--exact", "--ignored"]);
    again.env("WAKELINE_HIDE", "subgroups,limits").env("WAKELINE_TEAM_SIZES", "1");
    let output = again.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && stdout.contains(" 1 passed"), "{stdout}{stderr}");
}
