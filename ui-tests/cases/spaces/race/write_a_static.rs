use wakeline::prelude::*;

static mut COUNT: u32 = 0;

#[kernel]
fn count(_i: usize) {
    unsafe { COUNT += 1 };
}

fn main() {}
