use wakeline::prelude::*;

#[kernel]
fn sums(_i: usize, team: Team, row: &mut [usize]) {
    team.each(row, |k, x| *x = team.reduce(0..k, Sum, |j| j));
}

fn main() {}
