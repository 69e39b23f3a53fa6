use wakeline::prelude::*;

fn check(log: Trace) {
    contains_in_order!(log, [{ order: 7 }]);
}

fn main() {}
