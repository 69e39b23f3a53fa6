use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: &[Net]) {
    find_all!(log, Net::Sent(?n) => [Net::Acked(?n)]);
}

fn main() {}
