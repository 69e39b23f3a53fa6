use wakeline::prelude::*;

mod other {
    pub use std::assert;
}

#[kernel]
fn checked(i: usize) {
    other::assert!(i < 10);
}

fn main() {}
