use wakeline::prelude::*;

#[derive(Event, Clone, Copy)]
union Bits {
    word: u32,
}

fn main() {}
