use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Saved(std::cell::Cell<u8>);

fn main() {}
