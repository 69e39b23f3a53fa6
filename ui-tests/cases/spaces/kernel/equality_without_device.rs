use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl PartialEq for Side {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[kernel]
fn same(_i: usize, a: Side, b: Side) -> bool {
    a == b
}

fn main() {}
