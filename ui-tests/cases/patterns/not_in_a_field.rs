use wakeline::prelude::*;

fn check(trace: Trace) {
    contains_none!(trace, BeginFence { dev_id: !1 });
}

fn main() {}
