use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Meters(f64);

impl std::ops::Add for Meters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[kernel]
fn double(_i: usize, length: Meters) -> Meters {
    length + length
}

fn main() {}
