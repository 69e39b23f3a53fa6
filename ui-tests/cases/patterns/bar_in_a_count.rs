use wakeline::prelude::*;

fn check(trace: Trace) {
    contains_times!(trace, BeginFence, 1 | 2);
}

fn main() {}
