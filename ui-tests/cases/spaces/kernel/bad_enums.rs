use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
enum Borrowed<'a> {
    Slice(&'a [f64]),
}

#[device]
#[derive(Clone, Copy)]
enum Empty {}

fn main() {}
