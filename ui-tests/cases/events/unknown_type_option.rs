use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
#[event(name = "saved")]
struct Saved;

fn main() {}
