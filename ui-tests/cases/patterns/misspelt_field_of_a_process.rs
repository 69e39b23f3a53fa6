use wakeline::prelude::*;

fn check(trace: &Trace) {
    contains_none!(trace, BeginFence in Process { rnak: 0 });
}

fn main() {}
