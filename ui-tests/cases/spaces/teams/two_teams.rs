use wakeline::prelude::*;

#[kernel]
fn sums(_i: usize, outer: Team, inner: Team, row: &mut [usize]) {
    outer.each(row, |k, x| *x = inner.reduce(0..k, Sum, |j| j));
}

fn main() {}
