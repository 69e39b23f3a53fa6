use wakeline::prelude::*;

#[kernel]
fn collide(i: usize, out: Scatter<[u64; 4]>) {
    let _ = (i, out);
}

fn main() {}
