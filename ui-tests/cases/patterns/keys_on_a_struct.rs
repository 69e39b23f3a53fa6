use wakeline::prelude::*;

fn main() {
    contains_none!(record(|| ()), AllocateData { alloc: { size: 8 } });
}
