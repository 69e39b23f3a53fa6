//! What the events of a C++ Kokkos program mean, where Kokkos does not say.
//!
//! Kokkos reports its own work along with the program's, and marks it only by its labels. `labels`
//! knows those labels, `scratch` finds the scratch that has none, and `copies` works out what a deep
//! copy did. They read only what is in the events, so they serve the files of every release.
//!
//! | Term | Meaning |
//! |---|---|
//! | internal | of a block, fence, kernel or copy: Kokkos made it for a purpose of its own |
//! | scratch | working memory that Kokkos keeps for each thread, and enlarges when a kernel needs more |

mod copies;
pub mod labels;
mod scratch;

pub(crate) use copies::copied_bytes;
#[cfg(feature = "files")]
pub(crate) use copies::is_blocking_copy;
pub(crate) use scratch::unlabeled_scratch;

use crate::trace::Trace;
use crate::trace::evidence::Claim;

/// Whether the events of `trace` came from C++ Kokkos.
pub(crate) fn is_kokkos(trace: &Trace) -> bool {
    trace.evidence().doubt(Claim::Runtime).is_some()
}
