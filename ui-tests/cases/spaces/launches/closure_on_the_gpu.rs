use wakeline::prelude::*;

fn run(gpu: &Gpu) {
    let _ = gpu.parallel_for("closure", 0..4, |_: usize| ());
}

fn main() {
    let _ = run;
}
