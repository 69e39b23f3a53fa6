use wakeline::prelude::*;

#[kernel]
fn bump(_i: usize, y: &mut f64) {
    *y += 1.0;
}

fn run(cpu: &Cpu, y: &View<f64, Cpu>) {
    let _ = cpu.parallel_for("bump", 0..=4, bump(y));
}

fn main() {
    let _ = run;
}
