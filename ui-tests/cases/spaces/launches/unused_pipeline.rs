use wakeline::prelude::*;

#[kernel]
fn bump(_i: usize, y: &mut f64) {
    *y += 1.0;
}

#[deny(unused_must_use)]
fn run(cpu: &Cpu, y: &View<f64, Cpu>) {
    cpu.scheduler().schedule().parallel_for("bump", 0..4, bump(y));
}

fn main() {
    let _ = run;
}
