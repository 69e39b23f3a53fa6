use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Node {
    value: f32,
    next: *const f32,
}

fn main() {}
