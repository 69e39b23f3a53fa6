use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(events: Recording) {
    contains_in_order!(events, [Net::Sent(1)]);
}

fn main() {}
