use wakeline::prelude::*;

#[kernel]
fn bump(_i: usize, y: &mut f64) {
    *y += 1.0;
}

#[deny(unused_must_use)]
fn run(y: &View<f64, Cpu>) {
    bump(y);
}

fn main() {
    let _ = run;
}
