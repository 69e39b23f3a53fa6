use wakeline::prelude::*;

fn check(log: &str) {
    contains_in_order!(log.lines(), [{ event: "order" }]);
}

fn main() {}
