use wakeline::prelude::*;

#[derive(Debug, Clone)]
struct Handle;

#[derive(Event, Debug, Clone)]
struct Opened(Handle);

fn main() {
    Opened(Handle).partial();
}
