use wakeline::prelude::*;

#[kernel]
fn transpose([i, j]: [usize; 2], matrix: Grid<f64, 2>) {
    matrix[[j, i]] = matrix[[i, j]];
}

fn main() {}
