use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
#[event(crate = "wakeline")]
struct Saved;

fn main() {}
