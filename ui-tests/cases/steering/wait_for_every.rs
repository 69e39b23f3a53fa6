use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Db {
    Read(u32),
    Closed,
}

fn check(events: &mut Recording) {
    eventually!(events, Db::Read => [Db::Closed]);
}

fn main() {}
