use wakeline::prelude::*;

#[kernel]
fn no_index() {}

#[kernel]
fn narrow_index(_i: u32) {}

#[kernel]
fn row_of_rank_seven(_at: [usize; 6], _row: &mut [f64]) {}

#[kernel]
fn index_of_rank_seven(_at: [usize; 7]) {}

#[kernel]
fn segment_of_rank_two(_at: [usize; 2], _items: Segment<f64>) {}

#[kernel]
fn borrows<'a>(_i: usize, _x: &'a [f64]) {}

#[kernel]
async fn waits(_i: usize) {}

#[kernel]
unsafe fn trusts(_i: usize) {}

#[kernel(fast)]
fn hurries(_i: usize) {}

#[kernel]
struct NotCode;

#[device]
enum NotFlat {}

#[device]
struct Borrowed<'a>(&'a [f64]);

fn main() {}
