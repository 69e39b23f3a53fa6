//! A matrix product in tiles. A team loads a block of each factor once, and uses it for a whole tile.

use wakeline::prelude::*;

const SIDE: usize = 128;
const DEPTH: usize = 16;
pub const TILE: [usize; 2] = [SIDE, SIDE];

/// Zeros past the edges add nothing to a sum.
#[device]
fn padded(matrix: Grid<f32, 2>, at: [usize; 2]) -> f32 {
    matrix.get(at).copied().unwrap_or(0.0)
}

#[kernel]
pub fn product(_tile: [usize; 2], team: Team, c: Tile<f32, 2>, a: Grid<f32, 2>, b: Grid<f32, 2>) {
    let [top, left] = c.origin();
    // Each phase touches `sums` only at its own index, so on the GPU it stays in registers.
    let mut sums = team.scratch([SIDE, SIDE], |_| 0.0_f32);
    for first in (0..a.extents()[1]).step_by(DEPTH) {
        let a_block = team.scratch([SIDE, DEPTH], |[i, k]| padded(a, [top + i, first + k]));
        let b_block = team.scratch([DEPTH, SIDE], |[k, j]| padded(b, [first + k, left + j]));
        // With four terms in each phase, the CPU loads and stores a sum a quarter as often.
        for four in 0..DEPTH / 4 {
            team.each(&mut sums, |[i, j], sum| {
                for term in 0..4 {
                    let k = 4 * four + term;
                    *sum = a_block[[i, k]].mul_add(b_block[[k, j]], *sum);
                }
            });
        }
    }
    team.each(c, |at, c| *c = sums[at]);
}
