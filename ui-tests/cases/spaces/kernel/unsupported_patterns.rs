use wakeline::prelude::*;

#[kernel]
fn by_ref(_i: usize, y: &mut [u32; 2]) {
    let [ref mut _first, _] = *y;
}

#[kernel]
fn guard_after_alternatives_that_bind(i: usize, j: usize) -> usize {
    match (i, j) {
        (0, other) | (other, 0) if other > 1 => other,
        _ => 0,
    }
}

fn main() {}
