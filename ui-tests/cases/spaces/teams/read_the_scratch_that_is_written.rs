use wakeline::prelude::*;

#[kernel]
fn transpose(_i: usize, team: Team) {
    let mut block = team.scratch([8, 8], |[i, j]| 8 * i + j);
    team.each(&mut block, |[i, j], x| *x = block[[j, i]]);
}

fn main() {}
