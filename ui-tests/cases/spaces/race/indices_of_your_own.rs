struct NoAxes;

impl wakeline::Indices for NoAxes {
    type Index = usize;
}

fn main() {}
