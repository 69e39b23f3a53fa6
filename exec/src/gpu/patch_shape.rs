//! Chooses whether a `parallel_for` runs in [patches](super::skeleton), and their shape.

use std::iter;

use wakeline_kernel::Analysis;
use wakeline_kernel::passes::Sharing;

use super::limits::Limits;
use super::skeleton::PatchShape;
use super::tuning::*;
use crate::layout::{Colour, Domain};

pub fn env(name: &str, default: u64) -> u64 { std::env::var(name).map_or(default, |it| it.parse().unwrap()) }

/// The rows and the columns of a thread's block. The views' largest scalar has `scalar_bytes`.
pub(super) fn block(limits: &Limits, domain: &Domain, kernel: &Analysis, scalar_bytes: u32) -> (u32, u32) {
    let sharing = |place| kernel.sharing[domain.axis_by_speed(place)];
    let (across, down) = (sharing(0), sharing(usize::from(domain.rank > 1)));
    // Such a driver would count the iterations of all the indices' own loops together.
    let can_share = |it: Sharing| it.is_possible && !(limits.truncates_loops && it.has_own_loops);
    let (most, least_threads) = match () {
        () if !can_share(down) => return (1, 1),
        () if down.shares_loads => (env("X_RL", MAX_INDICES_THAT_SHARE_LOOPS), env("X_TL", MIN_THREADS_THAT_SHARE_LOOPS)),
        () if domain.rank == 1 || down.has_own_loops => return (1, 1),
        () => (env("X_RS", (STENCIL_BLOCK_BYTES / scalar_bytes).into()), MIN_BATCHED_INDICES / u64::from(LOAD_BATCH)),
    };
    let affordable = env("X_V", MAX_BLOCK_VALUES) / u64::from(kernel.values.max(1));
    let size = most.min(affordable).min(limits.weighed(domain.len as u64) / least_threads).max(1).ilog2();
    let is_product = domain.rank > 1 && down.shares_loads && across.shares_loads && can_share(across) && env("X_C", 1) == 1;
    let columns = if is_product { size / 2 } else { 0 };
    ((1 << (size - columns)).min(MAX_BLOCK_ROWS), 1 << columns)
}

/// The shape for such a block, or `None` if lines suit the launch better.
pub(super) fn around(
    (rows, columns): (u32, u32),
    limits: &Limits,
    domain: &Domain,
    threads: u32,
) -> Option<PatchShape> {
    if domain.colour != Colour::All || !threads.is_power_of_two() || env("X_NOPATCH", 0) == 1 {
        return None;
    }
    if domain.rank == 1 {
        return (rows > 1).then_some(PatchShape { width: threads, rows, columns });
    }
    let len = domain.extents[domain.axis_by_speed(0)] as u64;
    let wastes_little = |&width: &u32| {
        limits.weighed(len) >= (len.next_multiple_of(width.into()) - len) * MIN_COLUMNS_PER_IDLE_THREAD
    };
    let widest = if columns > 1 { MIN_PATCH_WIDTH } else { env("X_W", MAX_PATCH_WIDTH.into()) as u32 };
    let widths = iter::successors(Some(widest.min(threads)), |it| Some(it / 2));
    let width = widths.take_while(|&it| it >= MIN_PATCH_WIDTH).find(wastes_little)?;
    Some(PatchShape { width, rows, columns })
}
