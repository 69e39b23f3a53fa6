use wakeline::prelude::*;

#[derive(Debug)]
struct Plain {
    id: u32,
}

fn check(log: Trace) {
    contains_in_order!(log, [Plain { id: 1 }]);
}

fn main() {}
