use wakeline::prelude::*;

fn run(cpu: &Cpu, total: &mut usize) {
    let _ = cpu.parallel_for("race", 0..4, |i: usize| *total += i);
}

fn main() {
    let _ = run;
}
