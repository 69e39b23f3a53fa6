use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Order {
    Placed { id: u32, total: f64, buyer: String },
    Paid(u32),
    Closed,
}

fn check(log: &[Order]) {
    contains_times!(log, Order::Closed);
}

fn main() {}
