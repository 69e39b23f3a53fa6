use wakeline::prelude::*;

#[kernel]
fn bump(_i: usize, y: &mut f64) {
    *y += 1.0;
}

fn run(gpu: &Gpu, on_the_host: &View<f64, Cpu>) {
    let _ = gpu.graph_scheduler().schedule().parallel_for("bump", 0..4, bump(on_the_host));
}

fn main() {
    let _ = run;
}
