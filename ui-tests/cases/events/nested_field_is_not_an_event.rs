use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Saved {
    #[event(nested)]
    path: String,
}

fn main() {}
