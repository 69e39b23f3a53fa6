use wakeline::prelude::*;

#[device]
struct WithAnElement<'a> {
    own: &'a mut f32,
}

#[device]
#[derive(Clone, Copy)]
struct TwoLifetimes<'a, 'b> {
    x: &'a [f32],
    y: &'b [f32],
}

#[device]
#[derive(Clone, Copy)]
struct Unnamed<'a>(&'a [f32]);

#[device]
#[derive(Clone, Copy)]
struct Table<'a> {
    values: &'a [f32],
}

#[kernel]
fn read(i: usize, table: Table<'_>) -> f32 {
    table.values[i]
}

fn main() {
    let values = Cpu::new().view::<f32>("values", 1).unwrap();
    let _ = Cpu::new().parallel_reduce("", 0..1, Sum, read(&values));
}

#[kernel]
fn by_reference(i: usize, table: &Table<'_>) -> f32 {
    table.values[i]
}
