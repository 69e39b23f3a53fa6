use wakeline::prelude::*;

#[device]
trait Scaled {
    fn factor() -> f64 {
        1.0
    }
}

impl Scaled for f64 {
    fn factor() -> f64 {
        2.0
    }
}

macro_rules! doubled {
    () => {
        fn factor() -> f64 {
            2.0
        }
    };
}

#[device]
impl Scaled for f32 {
    doubled!();
}

fn main() {}
