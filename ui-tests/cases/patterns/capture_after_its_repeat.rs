use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Order {
    Placed { id: u32, total: f64, buyer: String },
    Paid(u32),
    Closed,
}

fn check(log: &[Order]) {
    contains_in_order!(log, [repeat(2, [Order::Paid(?id)]), Order::Placed { id: ?id }]);
}

fn main() {}
