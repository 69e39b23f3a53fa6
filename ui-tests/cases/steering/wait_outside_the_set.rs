use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Db {
    Read(u32),
    Closed,
}

fn check(events: &mut Recording<PushRegion>) {
    eventually!(events, [Db::Closed]);
}

fn main() {}
