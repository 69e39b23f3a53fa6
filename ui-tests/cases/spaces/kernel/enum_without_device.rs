use wakeline::prelude::*;

#[derive(Clone, Copy)]
enum Side {
    Left,
}

#[kernel]
fn side(_i: usize) {
    let _side = Side::Left;
}

fn main() {}
