use wakeline::prelude::*;

fn check(log: Trace) {
    contains_in_order!(log, [BeginFense]);
}

fn main() {}
