use wakeline::prelude::*;

struct Quiet;

fn check(log: &[Quiet]) {
    contains_in_order!(log, [Quiet]);
}

fn main() {}
