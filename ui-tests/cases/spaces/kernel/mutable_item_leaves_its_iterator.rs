use wakeline::prelude::*;

#[kernel]
fn first_zero(_i: usize, row: &mut [u32]) {
    let _zero = row.iter_mut().find(|item| **item == 0);
}

fn main() {}
