//! Chooses whether a `parallel_for` runs in [patches](super::skeleton), and their shape.

use std::iter;

use wakeline_kernel::Analysis;

use super::limits::Limits;
use super::skeleton::PatchShape;
use super::tuning::*;
use crate::layout::{Colour, Domain};

/// What the choice depends on.
pub(super) struct Candidate<'a> {
    pub limits: &'a Limits,
    pub domain: &'a Domain,
    pub kernel: &'a Analysis,
    /// The size of the largest scalar in a view.
    pub scalar_bytes: u32,
    /// Whether each index writes a row of a view, whose accesses already fill the cache.
    pub writes_rows: bool,
    /// Whether the shader knows the views' extents. Otherwise each index has checks of its own.
    pub knows_extents: bool,
}

impl Candidate<'_> {
    /// The rows and the columns of a thread's block.
    pub fn block(&self) -> (u32, u32) {
        let Self { limits, domain, kernel, .. } = self;
        let sharing = |place| kernel.sharing[domain.axis_by_speed(place)];
        let (across, down) = (sharing(0), sharing(usize::from(domain.rank > 1)));
        // Such a driver counts a thread's iterations, and the indices of a block may not share their loops.
        let limits_loops = limits.truncates_loops && !limits.treats_launches_as_large;
        let (most, least_threads) = match () {
            () if !down.is_possible
                || kernel.has_loops && (limits_loops || !self.knows_extents) =>
            {
                return (1, 1);
            }
            () if down.shares_loads => (MAX_INDICES_THAT_SHARE_LOOPS, MIN_THREADS_THAT_SHARE_LOOPS),
            () if domain.rank == 1 || down.has_own_loops || self.writes_rows => return (1, 1),
            () => ((STENCIL_BLOCK_BYTES / self.scalar_bytes).into(), MIN_STENCIL_THREADS),
        };
        let affordable = MAX_BLOCK_VALUES / u64::from(kernel.weight.max(1));
        let spare = limits.weighed(domain.len as u64) / least_threads;
        let doublings = most.min(affordable).min(spare).max(1).ilog2();
        let is_product =
            domain.rank > 1 && down.shares_loads && across.shares_loads && across.is_possible;
        let sideways = if is_product { doublings / 2 } else { 0 };
        ((1 << (doublings - sideways)).min(MAX_BLOCK_ROWS), 1 << sideways)
    }

    /// The shape for such a block, or `None` if lines suit the launch better.
    pub fn shape(&self, (rows, columns): (u32, u32), threads: u32) -> Option<PatchShape> {
        let Self { limits, domain, .. } = self;
        if domain.colour != Colour::All || !threads.is_power_of_two() {
            return None;
        }
        if domain.rank == 1 {
            return (rows > 1).then_some(PatchShape { width: threads, rows, columns });
        }
        let len = domain.extents[domain.axis_by_speed(0)] as u64;
        let idle = |width: u32| len.next_multiple_of(width.into()) - len;
        let wastes_little =
            |&width: &u32| limits.weighed(len) >= idle(width) * MIN_COLUMNS_PER_IDLE_THREAD;
        let widest = if columns > 1 { MIN_PATCH_WIDTH } else { MAX_PATCH_WIDTH };
        let widths = iter::successors(Some(widest.min(threads)), |it| Some(it / 2));
        let width = widths.take_while(|&it| it >= MIN_PATCH_WIDTH).find(wastes_little)?;
        Some(PatchShape { width, rows, columns })
    }
}
