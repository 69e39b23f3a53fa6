use wakeline::prelude::*;

#[kernel]
fn count(i: usize, cells: Atomic<u32, 2>) {
    cells.add(i, 1);
}

fn main() {}
