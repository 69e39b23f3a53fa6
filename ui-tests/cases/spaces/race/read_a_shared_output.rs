use wakeline::prelude::*;

#[kernel]
fn peek(i: usize, counts: Atomic<u32>, places: Scatter<u32>) -> u32 {
    counts[i] + places[i]
}

fn main() {}
