use wakeline::prelude::*;

fn check(trace: Trace) {
    contains_none!(trace, BeginFence { dev_id: not(1 | 2) });
}

fn main() {}
