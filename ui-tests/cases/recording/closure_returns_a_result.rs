use wakeline::prelude::*;

fn main() {
    record(|| "1".parse::<u32>());
}
