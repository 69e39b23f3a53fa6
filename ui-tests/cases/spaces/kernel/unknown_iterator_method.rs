use wakeline::prelude::*;

#[kernel]
fn joined(i: usize, x: &[usize]) -> usize {
    x.iter().map(|x| x + 1).chain(0..i).sum()
}

fn main() {}
