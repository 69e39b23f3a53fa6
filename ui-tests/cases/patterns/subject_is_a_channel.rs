use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(events: std::sync::mpsc::Receiver<Net>) {
    contains_in_order!(events, [Net::Sent(1)]);
}

fn main() {}
