use wakeline::prelude::*;

#[derive(Debug, Clone)]
struct Payload;

#[derive(Debug)]
struct Sent(Payload);

fn check(log: &[Sent]) {
    contains_in_order!(log, [Sent(?payload)]);
}

fn main() {}
