use wakeline::prelude::*;

fn check(trace: &Trace) {
    contains_none!(trace, BeginFence in { rank: 0 });
}

fn main() {}
