use wakeline::prelude::*;

fn main() {
    record(|| async { marker("never polled") });
}
