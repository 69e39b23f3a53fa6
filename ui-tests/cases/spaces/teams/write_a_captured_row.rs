use wakeline::prelude::*;

#[kernel]
fn clear(_i: usize, team: Team, row: &mut [u32]) {
    team.for_each(0..8, |k| row[k / 2] = 0);
}

fn main() {}
