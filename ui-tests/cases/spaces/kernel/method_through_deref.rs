use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Second(f64, f64);

impl std::ops::Deref for Second {
    type Target = f64;

    fn deref(&self) -> &f64 {
        &self.1
    }
}

#[kernel]
fn root(_i: usize, pair: Second) -> f64 {
    pair.sqrt()
}

fn main() {}
