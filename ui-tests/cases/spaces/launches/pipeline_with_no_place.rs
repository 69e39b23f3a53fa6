use wakeline::prelude::*;

#[kernel]
fn bump(_i: usize, y: &mut f64) {
    *y += 1.0;
}

fn run(y: &View<f64, Cpu>) {
    let _ = just(()).parallel_for("bump", 0..4, bump(y)).sync_wait();
}

fn main() {
    let _ = run;
}
