use wakeline::prelude::*;

#[kernel]
fn reverse(_i: usize, team: Team, row: &mut [u32]) {
    team.each(row, |k, x| *x = row[7 - k]);
}

fn main() {}
