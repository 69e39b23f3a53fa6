use wakeline::prelude::*;

#[event_set]
enum Fences {
    BeginFence,
    Again(BeginFence),
}

fn main() {}
