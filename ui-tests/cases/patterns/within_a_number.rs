use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: Trace<Net>) {
    for_every!(log, Net::Sent(?n) => [within(50, [Net::Acked(?n)])]);
}

fn main() {}
