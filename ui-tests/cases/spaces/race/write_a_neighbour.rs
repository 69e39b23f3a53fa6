use wakeline::prelude::*;

#[kernel]
fn smear(i: usize, y: &mut f64) {
    y[i + 1] = 1.0;
}

fn main() {}
