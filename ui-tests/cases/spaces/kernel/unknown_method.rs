use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Point(f64);

impl Point {
    fn origin() -> Self {
        Self(0.0)
    }

    fn norm(&self) -> f64 {
        self.0
    }
}

#[kernel]
fn of_a_number(i: usize) -> usize {
    i.isqrt()
}

#[kernel]
fn of_a_slice(_i: usize, row: &mut [u32]) {
    row.sort();
}

#[kernel]
fn without_device(_i: usize, point: Point) -> f64 {
    point.norm()
}

#[kernel]
fn by_path(_i: usize) -> Point {
    Point::origin()
}

fn main() {}
