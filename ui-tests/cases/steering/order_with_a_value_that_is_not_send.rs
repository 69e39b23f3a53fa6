use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Db {
    Read(u32),
    Closed,
}

fn check(key: std::rc::Rc<u32>) {
    let _order = force_order!([Db::Read(|read| *read == *key)]);
}

fn main() {}
