use wakeline::prelude::*;

fn check(trace: Trace<BeginFence>) {
    trace.only::<PopRegion>();
}

fn main() {}
