use wakeline::prelude::*;

#[kernel]
fn push(i: usize, u: InPlace<f64>) {
    u[i + 1] = u[i];
}

fn main() {}
