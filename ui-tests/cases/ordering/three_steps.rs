use wakeline::prelude::*;

fn check(trace: Trace) {
    happens_before!(trace, BeginParallelFor, BeginFence, EndFence);
}

fn main() {}
