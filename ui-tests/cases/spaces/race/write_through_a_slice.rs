use wakeline::prelude::*;

#[kernel]
fn shift(i: usize, x: &[f64]) {
    x[i + 1] = x[i];
}

fn main() {}
