use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: &[Net]) {
    in_same_order!(log, Net::Sent(?n) => Net::Acked(?n));
}

fn main() {}
