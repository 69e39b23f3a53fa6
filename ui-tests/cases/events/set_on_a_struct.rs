use wakeline::prelude::*;

#[event_set]
struct Fences;

fn main() {}
