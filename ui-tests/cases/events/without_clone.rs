use wakeline::prelude::*;

#[derive(Event, Debug)]
struct Saved;

fn main() {}
