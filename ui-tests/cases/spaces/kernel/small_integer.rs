use wakeline::prelude::*;

#[kernel]
fn low_byte(i: usize) {
    let _byte = i as u8;
}

fn main() {}
