use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Square(f64);

impl Square {
    fn area(&self) -> f64 {
        self.0
    }
}

#[device]
trait Shape {
    fn area(&self) -> f64;
}

#[device]
impl Shape for Square {
    fn area(&self) -> f64 {
        self.0 * self.0
    }
}

#[kernel]
fn measure(_i: usize, square: Square) -> f64 {
    square.area()
}

fn main() {}
