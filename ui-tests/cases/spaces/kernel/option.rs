use wakeline::prelude::*;

#[kernel]
fn maybe(i: usize) {
    let _index = Some(i);
}

fn main() {}
