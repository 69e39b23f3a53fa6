use wakeline::prelude::*;

#[kernel]
fn change(i: usize, u: InPlace<f64>) -> f64 {
    let old = &u[i];
    u.set(0.0);
    *old
}

fn main() {}
