use wakeline::prelude::*;

#[event_set]
enum Mixed {
    BeginFence,
    Text(String),
}

fn main() {}
