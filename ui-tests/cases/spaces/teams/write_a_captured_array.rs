use wakeline::prelude::*;

#[kernel]
fn spread(_i: usize, team: Team, row: &mut [u32]) {
    let mut totals = team.scratch(4, |_| 0_u32);
    team.each(row, |k, x| totals[k % 4] += *x);
}

fn main() {}
