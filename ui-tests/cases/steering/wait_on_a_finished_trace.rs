use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Db {
    Read(u32),
    Closed,
}

fn check(trace: Trace) {
    eventually!(trace, [Db::Closed]);
}

fn main() {}
