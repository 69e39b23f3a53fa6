use wakeline::prelude::*;

fn square(x: f64) -> f64 {
    x * x
}

#[kernel]
fn squares(i: usize, x: &[f64]) -> f64 {
    square(x[i])
}

fn main() {}
