use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Saved(#[event(ignore = true)] u64);

fn main() {}
