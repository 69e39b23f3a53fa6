use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: &[Net]) {
    contains_in_order!(log, [Net::Sent(?s), Net::Acked(s)]);
}

fn main() {}
