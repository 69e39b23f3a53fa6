use wakeline::prelude::*;

fn check(trace: Trace<BeginFence>) {
    contains_none!(trace, PopRegion::matcher());
}

fn main() {}
