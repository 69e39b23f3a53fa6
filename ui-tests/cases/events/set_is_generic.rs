use wakeline::prelude::*;

#[event_set]
enum Mixed<T> {
    Any(T),
}

fn main() {}
