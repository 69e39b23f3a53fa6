//! Chooses whether a `parallel_for` runs in [patches](super::skeleton), and their shape.

use wakeline_kernel::Analysis;

use super::limits::Limits;
use super::skeleton::PatchShape;
use super::tuning::*;
use crate::layout::{Colour, Domain};

fn env(name: &str, default: u64) -> u64 { std::env::var(name).map_or(default, |it| it.parse().unwrap()) }

/// The shape for a kernel that reads more than its own elements, or `None` if lines suit it better.
pub(super) fn choose(limits: &Limits, domain: &Domain, kernel: &Analysis, threads: u32) -> Option<PatchShape> {
    if domain.colour != Colour::All || !threads.is_power_of_two() || env("X_NOPATCH", 0) == 1 {
        return None;
    }
    let sharing = kernel.sharing[domain.axis_by_speed(usize::from(domain.rank > 1))];
    let gains = match domain.rank {
        1 => sharing.shares_loads,
        _ => sharing.shares_loads || !sharing.has_own_loops,
    };
    // Such a driver would count the iterations of all the rows' loops together.
    let can_share = sharing.is_possible && !(limits.truncates_loops && sharing.has_own_loops);
    let (most, least_threads) = match sharing.shares_loads {
        true => (env("X_RL", MAX_ROWS_THAT_SHARE_LOOPS), env("X_TL", MIN_THREADS_THAT_SHARE_LOOPS)),
        false => (env("X_RS", MAX_STRIP_ROWS), MIN_BATCHED_INDICES / u64::from(LOAD_BATCH)),
    };
    let affordable = env("X_V", MAX_STRIP_VALUES) / u64::from(kernel.values.max(1));
    let rows = most.min(affordable).min(limits.weighed(domain.len as u64) / least_threads);
    let rows = if gains && can_share { 1 << rows.max(1).ilog2() } else { 1 };
    if domain.rank == 1 {
        return (rows > 1).then_some(PatchShape { columns: threads, rows });
    }
    let len = domain.extents[domain.axis_by_speed(0)] as u64;
    let wastes_little = |&columns: &u32| {
        limits.weighed(len) >= (len.next_multiple_of(columns.into()) - len) * MIN_COLUMNS_PER_IDLE_THREAD
    };
    let widest = env("X_W", MAX_PATCH_COLUMNS.into()) as u32;
    let widths = std::iter::successors(Some(widest.min(threads)), |it| Some(it / 2));
    let columns = widths.take_while(|&it| it >= MIN_PATCH_COLUMNS).find(wastes_little)?;
    Some(PatchShape { columns, rows })
}
