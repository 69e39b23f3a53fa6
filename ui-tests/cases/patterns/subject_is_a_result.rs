use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: std::io::Result<Vec<Net>>) {
    contains_in_order!(log, [Net::Sent(1)]);
}

fn main() {}
