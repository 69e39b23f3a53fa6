use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: &[Net]) {
    at_most_open!(log, 2, Net::Sent(?n) => [Net::Sent(_), Net::Acked(?n)]);
}

fn main() {}
