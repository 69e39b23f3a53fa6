use wakeline::prelude::*;

#[event_set]
enum Fences {
    BeginFence,
    EndFence,
}

fn check(log: Trace<Fences>) {
    contains_in_order!(log, [BeginFence, PopRegion]);
}

fn main() {}
