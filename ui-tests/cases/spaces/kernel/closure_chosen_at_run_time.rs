use wakeline::prelude::*;

#[kernel]
fn either(i: usize) -> usize {
    let double = |n: usize| 2 * n;
    let chosen = if i > 0 { double } else { double };
    chosen(i)
}

fn main() {}
