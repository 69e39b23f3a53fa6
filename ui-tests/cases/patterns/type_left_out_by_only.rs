use wakeline::prelude::*;

fn check(trace: Trace) {
    contains_none!(trace.only::<BeginFence>(), BeginDeepCopy);
}

fn main() {}
