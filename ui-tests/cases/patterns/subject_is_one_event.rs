use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Order {
    Placed { id: u32, total: f64, buyer: String },
    Paid(u32),
    Closed,
}

fn check(order: Order) {
    contains_in_order!(order, [Order::Closed]);
}

fn main() {}
