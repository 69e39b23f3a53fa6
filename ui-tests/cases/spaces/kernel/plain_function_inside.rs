use wakeline::prelude::*;

#[device]
fn offset() -> u32 {
    2
}

#[kernel]
fn shifted(_i: usize, y: &mut u32) {
    fn offset() -> u32 {
        3
    }
    *y = offset();
}

fn main() {
    let _ = offset();
}
