use wakeline::prelude::*;

#[kernel]
fn next(i: usize, x: &[f64]) -> f64 {
    x[i].next_up()
}

fn main() {}
