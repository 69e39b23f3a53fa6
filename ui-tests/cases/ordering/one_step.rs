use wakeline::prelude::*;

fn check(trace: Trace) {
    happens_before!(trace, BeginParallelFor);
}

fn main() {}
