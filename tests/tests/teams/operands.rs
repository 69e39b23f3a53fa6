//! Arguments for the generated team kernels. `wakeline-exec`'s simulator of shaders uses this file too.

use std::ops::Range;

use wakeline::{Bound, ExecutionSpace, View};
use wakeline_core::Result;
use wakeline_test_kernels::teams::{Line, Plane};

pub const LINE: Range<usize> = 0..6;
pub const PLANE: [Range<usize>; 2] = [0..2, 0..3];

/// What varies between launches of one program.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub seed: u64,
    /// The length of a row, and about that of the longest segment.
    pub len: usize,
    /// The team that may fault, if it is below 6.
    pub trap: usize,
    pub team_size: Option<u32>,
    pub is_column_major: bool,
}

pub struct Operands<E: ExecutionSpace> {
    exec: E,
    case: Case,
    state: u64,
    /// Each view that has been made, as a list.
    pub views: Vec<View<u32, E>>,
}

impl<E: ExecutionSpace> Operands<E> {
    pub fn new(exec: &E, case: Case) -> Self {
        Self { exec: exec.clone(), case, state: case.seed, views: Vec::new() }
    }

    pub fn line<B: Line>(
        &mut self,
        [tile]: [usize; 1],
    ) -> Result<impl Fn() -> Bound<B, E> + use<B, E>> {
        let Case { len, trap, team_size, .. } = self.case;
        let (own, row) = (self.view(6)?, self.view(6 * len)?.reshape([6, len])?);
        let mut offsets = vec![0];
        for at in 0..6 {
            offsets.push(offsets[at] + (self.word() as usize % (len + 2)).pow(2) / (len + 1));
        }
        let (parts, offsets) = (self.view(offsets[6])?, self.exec.view_from("offsets", &offsets)?);
        let tiles = self.ragged(6, tile);
        let (tiles, counts) = (self.view(tiles)?, self.view(24)?.reshape([6, 4])?);
        let (marks, x) = (self.view(96)?, self.view(4)?);
        Ok(move || {
            let last = ((&tiles, tile), (&counts, (&marks, (&x, (trap, ())))));
            team_size.into_iter().fold(
                Bound::new(((), (&own, (&row, ((&parts, &offsets), last))))),
                Bound::team_size,
            )
        })
    }

    pub fn plane<B: Plane>(
        &mut self,
        tile: [usize; 2],
    ) -> Result<impl Fn() -> Bound<B, E> + use<B, E>> {
        let Case { len, trap, team_size, is_column_major, .. } = self.case;
        let (own, row) =
            (self.view(6)?.reshape([2, 3])?, self.view(6 * len)?.reshape([2, 3, len])?);
        let (rows, columns) = (self.ragged(2, tile[0]), self.ragged(3, tile[1]));
        let tiles = match is_column_major {
            true => self.view(rows * columns)?.reshape([columns, rows])?.transposed(),
            false => self.view(rows * columns)?.reshape([rows, columns])?,
        };
        let (counts, marks, x) = (self.view(24)?.reshape([6, 4])?, self.view(96)?, self.view(4)?);
        Ok(move || {
            let last = ((&tiles, tile), (&counts, (&marks, (&x, (trap, ())))));
            team_size.into_iter().fold(Bound::new(((), (&own, (&row, last)))), Bound::team_size)
        })
    }

    /// An extent that has this many tiles, of which the last may be short.
    fn ragged(&mut self, count: usize, tile: usize) -> usize {
        count * tile - self.word() as usize % tile
    }

    fn view(&mut self, len: usize) -> Result<View<u32, E>> {
        let words = Vec::from_iter((0..len).map(|_| self.word()));
        let view = self.exec.view_from("operand", &words)?;
        self.views.push(view.clone());
        Ok(view)
    }

    fn word(&mut self) -> u32 {
        self.state = self.state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e);
        (self.state >> 32) as u32
    }
}
