use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
#[event(ignore)]
struct Saved;

fn main() {}
