use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Db {
    Read(u32),
    Closed,
}

fn check() {
    let _order = force_order!([Db::Read, !Db::Closed]);
}

fn main() {}
