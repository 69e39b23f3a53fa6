use wakeline::prelude::*;

#[event_set]
enum Fences {
    BeginFence { name: String },
    EndFence,
}

fn main() {}
