use wakeline::prelude::*;

#[kernel]
fn clear(_i: usize, items: SegmentMut<f64>) {
    items.fill(0.0);
}

fn main() {
    let exec = Cpu::new();
    let (values, offsets) = (exec.view("values", 4).unwrap(), exec.view::<i32>("offsets", 2).unwrap());
    let _ = clear((&values, &offsets));
}
