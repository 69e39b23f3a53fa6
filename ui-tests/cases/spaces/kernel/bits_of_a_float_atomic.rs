use wakeline::prelude::*;

#[kernel]
fn mask(i: usize, cells: Atomic<f32>) {
    cells.fetch_and(i, 1.0);
}

fn main() {}
