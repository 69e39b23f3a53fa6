use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: &[Net]) {
    for_every!(log, Net::Sent(?n) => shared Net::Acked(?n));
}

fn main() {}
