use wakeline::prelude::*;

fn check(trace: Trace) {
    concurrent!(trace, [Record, Wait], BeginFence);
}

fn main() {}
