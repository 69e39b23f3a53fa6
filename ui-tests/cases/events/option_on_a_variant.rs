use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum File {
    #[event(ignore)]
    Saved,
}

fn main() {}
