use wakeline::prelude::*;

fn main() {
    Recorder::all().filter("solve").record(|| ());
}
