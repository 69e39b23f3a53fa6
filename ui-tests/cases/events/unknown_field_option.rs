use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Saved {
    #[event(skip)]
    path: String,
}

fn main() {
    emit(Saved { path: String::new() });
}
