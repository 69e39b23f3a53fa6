use wakeline::prelude::*;

// Every column of a row would write the same cell.
#[kernel]
fn clear(_at: [usize; 2], u: InPlace<f64, 1>) {
    u.set(0.0);
}

fn main() {}
