//! Decides which neighbouring launches may run in one pass over memory. They may if no index
//! depends on what another index writes.
//!
//! On the CPU a wrong answer would be a data race, so the analysis of a kernel's GPU trace is not
//! trusted there. A kernel that reads only `x[i]` gets just its own part of the slice, and Rust's
//! bounds check keeps threads apart.

use std::sync::Arc;

use wakeline_kernel::param::Kind;

use super::schedule::GraphBackend;
use crate::claims::Access;
use crate::launch::{Launch, LaunchKind, ViewArgument};
use crate::memory::Window;
use crate::tuning;

/// The launches of one pass so far.
pub(crate) struct Fusion<'l, 'a, E: GraphBackend> {
    last: &'l Launch<'a, E>,
    launches: usize,
    views: Vec<FusedView<'l, E>>,
}

struct FusedView<'l, E: GraphBackend> {
    window: &'l Window<E>,
    access: Access,
    /// Whether each index touches only its own element or row.
    is_private: bool,
}

impl<'l, 'a, E: GraphBackend> Fusion<'l, 'a, E> {
    pub fn starting_with(first: &'l Launch<'a, E>) -> Self {
        Self { last: first, launches: 1, views: Vec::new() }
    }

    /// Adds the next launch to the pass if it can be fused, and returns whether it did.
    pub fn admit(&mut self, exec: &E, next: &'l Launch<'a, E>) -> bool {
        let last = self.last;
        // A closure may depend on anything that it captures, and the offsets of segments that are
        // written need a pass of their own first.
        let is_open = |launch: &Launch<'_, E>| {
            launch.program.is_some()
                && launch.arguments.written_segments().next().is_none()
                && exec.may_fuse(launch)
        };
        let fits = self.launches < tuning::MAX_FUSED_LAUNCHES
            && matches!(last.kind, LaunchKind::Each | LaunchKind::Copy)
            && matches!(next.kind, LaunchKind::Each | LaunchKind::Copy | LaunchKind::Reduce)
            && last.domain == next.domain
            && last.arguments.workgroup_size == next.arguments.workgroup_size
            && is_open(last)
            && is_open(next);
        if !fits {
            return false;
        }
        if self.launches == 1 {
            self.views = uses(last).collect();
        }
        let is_new =
            |it: &FusedView<'_, E>| !self.views.iter().any(|known| known.window.is(it.window));
        if self.views.len() + uses(next).filter(is_new).count() > tuning::MAX_FUSED_VIEWS
            || uses(next).any(|later| self.views.iter().any(|earlier| earlier.races(&later)))
        {
            return false;
        }
        for later in uses(next) {
            match self.views.iter_mut().find(|known| known.window.is(later.window)) {
                Some(known) => {
                    known.access = known.access.max(later.access);
                    known.is_private &= later.is_private;
                }
                None => self.views.push(later),
            }
        }
        (self.last, self.launches) = (next, self.launches + 1);
        true
    }
}

fn uses<'l, E: GraphBackend>(launch: &'l Launch<'_, E>) -> impl Iterator<Item = FusedView<'l, E>> {
    let operand = |view: &'l ViewArgument<E>| {
        // Native code is trusted only to stay within the references that it gets. A shader is built
        // from the same trace that `usage` describes, so that can be trusted.
        let is_read_at_index = if E::IS_HOST {
            view.is_narrowed
        } else {
            matches!(view.kind, Kind::Slice | Kind::GridParam)
                && view.window.layout.rank == launch.domain.rank
                && launch.usage(view).only_at_index
        };
        let is_private = view.is_per_index() || is_read_at_index;
        FusedView { window: &view.window, access: view.access(), is_private }
    };
    let output =
        |window: &'l Arc<_>| FusedView { window, access: Access::Write, is_private: false };
    launch.arguments.views.iter().map(operand).chain(launch.outputs.iter().map(output))
}

impl<E: GraphBackend> FusedView<'_, E> {
    /// Whether an access at one index could conflict with an access at another.
    fn races(&self, other: &Self) -> bool {
        self.access.max(other.access) == Access::Write
            && self.window.overlaps(other.window)
            && !(self.is_private && other.is_private && self.window.is(other.window))
    }
}
