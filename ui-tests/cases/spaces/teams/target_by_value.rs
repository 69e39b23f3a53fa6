use wakeline::prelude::*;

#[kernel]
fn double(_i: usize, team: Team) {
    let mut cells = team.scratch(8, |k| k);
    team.each(cells, |_, x| *x *= 2);
}

fn main() {}
