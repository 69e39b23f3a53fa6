use wakeline::prelude::*;

#[device]
fn triangle(team: Team, end: usize) -> usize {
    team.reduce(0..end, Sum, |j| j)
}

#[kernel]
fn sums(_i: usize, team: Team, row: &mut [usize]) {
    team.each(row, |k, x| *x = triangle(team, k));
}

fn main() {}
