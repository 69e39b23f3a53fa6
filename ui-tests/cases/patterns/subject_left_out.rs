use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Order {
    Placed { id: u32, total: f64, buyer: String },
    Paid(u32),
    Closed,
}

fn check() {
    contains_in_order!([Order::Closed]);
}

fn main() {}
