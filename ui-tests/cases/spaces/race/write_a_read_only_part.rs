use wakeline::prelude::*;

#[kernel]
fn clear(_i: usize, row: Row<f64>, items: Segment<f64>) {
    row[0] = 0.0;
    items[0] = 0.0;
}

fn main() {}
