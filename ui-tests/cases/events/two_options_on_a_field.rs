use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Saved(#[event(ignore, nested)] u64);

fn main() {}
