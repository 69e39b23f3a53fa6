use wakeline::prelude::*;

#[kernel]
fn either(i: usize, x: &[f64], y: &[f64]) {
    let _chosen = if i > 0 { x } else { y };
}

fn main() {}
