//! A transpose through a scratch array, so that both matrices are walked along their rows.

use wakeline::prelude::*;

const SIDE: usize = 32;
pub const TILE: [usize; 2] = [SIDE, SIDE];

#[kernel]
pub fn transpose(_tile: [usize; 2], team: Team, out: Tile<f32, 2>, a: Grid<f32, 2>) {
    let [top, left] = out.origin();
    // At an edge, the scratch array reaches past the matrix, and `out` is smaller.
    let block =
        team.scratch([SIDE, SIDE], |[j, i]| a.get([left + j, top + i]).copied().unwrap_or(0.0));
    team.each(out, |[i, j], out| *out = block[[j, i]]);
}
