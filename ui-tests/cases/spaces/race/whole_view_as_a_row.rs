use wakeline::prelude::*;

#[kernel]
fn clear(_i: usize, all: &mut [f64]) {
    all[0] = 0.0;
}

fn main() {
    let x = Cpu::new().view::<f64>("x", 4).unwrap();
    let _ = clear(&x);
}
