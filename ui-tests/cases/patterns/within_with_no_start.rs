use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: Trace<Net>, limit: std::time::Duration) {
    contains_in_order!(log, [within(limit, [Net::Acked(1)])]);
}

fn main() {}
