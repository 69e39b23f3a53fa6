use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Saved {
    step: u64,
}

fn main() {
    let _ = Saved::matcher().stpe(1);
}
