use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check() {
    let trace = record_async(async {});
    contains_in_order!(trace, [Net::Sent(1)]);
}

fn main() {}
