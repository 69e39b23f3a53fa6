use wakeline::prelude::*;

fn run(gpu: &Gpu) {
    let _ = gpu.scheduler().schedule().then(|_: usize| ());
}

fn main() {
    let _ = run;
}
