use wakeline::prelude::*;

#[event_set]
enum Fences {}

fn main() {}
