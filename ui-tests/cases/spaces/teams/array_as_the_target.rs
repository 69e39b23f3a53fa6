use wakeline::prelude::*;

#[kernel]
fn ramp(_i: usize, team: Team, out: &mut [usize; 4]) {
    team.each(out, |k, x| *x = k);
}

fn main() {}
