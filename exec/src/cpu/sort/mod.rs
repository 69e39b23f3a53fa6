//! Sorts on the CPU, with a radix sort that starts from the highest bits in which the keys differ.
//!
//! A key's *ordinal* is an unsigned integer whose order is that of the keys, and a *digit* is some
//! neighbouring bits of it. A *run* is some neighbouring keys with their values. A long run is
//! *split* by its highest digit into *buckets*, which are runs too. A run that fits in a core's cache
//! is sorted there, from its lowest digit to its highest. Every step is stable.
//!
//! | File | Job |
//! |---|---|
//! | `run` | a run, and the loops over one |
//! | `serial` | sorts a run on one thread |
//! | `parallel` | splits a run on several threads, and shares its buckets between them |
//! | `tuning` | the numbers chosen by measurement |

mod parallel;
mod run;
mod serial;
mod tuning;

use wakeline_kernel::Scalar;

use self::run::{Place, Run};
use super::pass::Pass;
use super::scheduler::threads_for;
use super::tuning::NANOS_PER_SORTED_KEY;
use crate::launch::ScalarWords;

/// Runs a pass that is a sort.
///
/// # Safety
/// The launch's first view holds `K`s. Its second holds as many `V`s, or else `V` is `()`.
pub(super) unsafe fn sort<K: Scalar, V: Copy>(pass: &Pass<'_>) -> ScalarWords {
    let (views, len) = (&pass.last.arguments.views, pass.last.domain.len);
    if len > 1 {
        let first = |at: usize| {
            let window = &views[at.min(views.len() - 1)].window;
            window.on_host().expect("it is host memory").at(window.layout.offset)
        };
        let (keys, values) = pass.storage.places::<K, V>(len);
        let home = Place { keys: first(0).cast(), values: first(1).cast() };
        // SAFETY: the views are claimed and do not overlap, and a view of rank 1 has no gaps. No other
        // pass uses the storage, which has room for as many keys and values.
        let run = unsafe { Run::new(home, Place { keys, values }, len) };
        parallel::sort(run, pass.pool, threads_for(pass.pool, len as f32 * NANOS_PER_SORTED_KEY));
    }
    ScalarWords::new()
}
