use wakeline::prelude::*;

#[kernel]
fn size(_i: usize) -> usize {
    std::mem::size_of::<u64>()
}

fn main() {}
