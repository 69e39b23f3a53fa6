use wakeline::prelude::*;

#[kernel]
fn total(_i: usize, team: Team, x: Row<u32>) -> u32 {
    let mut sum = 0;
    team.for_each(0..x.len(), |k| sum += x[k]);
    sum
}

fn main() {}
