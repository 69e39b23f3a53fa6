use std::ops::Range;

struct NoAxes;

impl wakeline::Indices for NoAxes {
    type Index = usize;

    fn ranges(&self) -> &[Range<usize>] {
        &[]
    }
}

fn main() {}
