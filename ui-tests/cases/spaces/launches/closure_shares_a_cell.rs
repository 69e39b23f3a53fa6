use wakeline::prelude::*;

fn run(cpu: &Cpu, total: &std::cell::Cell<usize>) {
    let _ = cpu.parallel_for("race", 0..4, writing(&cpu.view::<u32>("y", 4).unwrap(), |i, _| total.set(i)));
}

fn main() {
    let _ = run;
}
