use wakeline::prelude::*;

#[kernel]
fn if_let(i: usize) -> u32 {
    if let 0..4 = i { 1 } else { 0 }
}

#[kernel]
fn let_else(i: usize) {
    let 0..4 = i else { return };
}

#[kernel]
fn by_ref(_i: usize, y: &mut [u32; 2]) {
    let [ref mut first, _] = *y;
    *first = 1;
}

#[kernel]
fn alternatives_that_bind(i: usize, j: usize) -> usize {
    match (i, j) {
        (0, other) | (other, 0) => other,
        _ => 0,
    }
}

#[kernel]
fn whole_pair(_i: usize, y: &mut usize, x: &[u32]) {
    for _pair in x.iter().enumerate() {
        *y += 1;
    }
}

fn main() {}
