use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: &[Net], limit: std::time::Duration) {
    for_every!(log, Net::Sent(?n) => [within(limit, [Net::Acked(?n)])]);
}

fn main() {}
