use wakeline::prelude::*;

fn check(log: &[Record]) {
    concurrent!(log, Record { dev_id: 1 }, Record { dev_id: 2 });
}

fn main() {}
