//! Decides which neighbouring launches may run in one pass over memory.

use std::sync::Arc;

use wakeline_kernel::param::Kind;

use super::{Access, Backend, Form, Launch, Operand, Window};

/// A driver's compile time grows faster than a shader, and each view costs registers.
const MOST_LAUNCHES: usize = 32;
const MOST_VIEWS: usize = 16;

/// The launches of one pass so far.
pub(super) struct Fusion<'l, 'a, E: Backend> {
    last: &'l Launch<'a, E>,
    launches: usize,
    views: Vec<Use<'l, E>>,
}

struct Use<'l, E: Backend> {
    window: &'l Window<E>,
    access: Access,
    /// Each index touches only its own element or row.
    is_private: bool,
}

impl<'l, 'a, E: Backend> Fusion<'l, 'a, E> {
    pub fn starting_with(first: &'l Launch<'a, E>) -> Self {
        Self { last: first, launches: 1, views: Vec::new() }
    }

    /// Adds the launch that comes next, if each index needs nothing but its own earlier results.
    pub fn admit(&mut self, exec: &E, next: &'l Launch<'a, E>) -> bool {
        let last = self.last;
        // A closure may depend on anything that it captures.
        let is_open = |launch: &Launch<'_, E>| launch.program.is_some() && exec.may_fuse(launch);
        let fits = self.launches < MOST_LAUNCHES
            && matches!(last.form, Form::Each | Form::Copy)
            && matches!(next.form, Form::Each | Form::Copy | Form::Reduce)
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
        let is_new = |it: &Use<'_, E>| !self.views.iter().any(|known| known.window.is(it.window));
        if self.views.len() + uses(next).filter(is_new).count() > MOST_VIEWS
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

fn uses<'l, E: Backend>(launch: &'l Launch<'_, E>) -> impl Iterator<Item = Use<'l, E>> {
    let operand = |view: &'l Operand<E>| {
        // Native code is trusted no further than the references that it gets. A shader is made from
        // the very trace that `usage` describes.
        let is_read_at_index = if E::IS_HOST {
            view.is_narrowed
        } else {
            matches!(view.kind, Kind::Slice | Kind::Cells)
                && view.window.layout.rank == launch.domain.rank
                && launch.usage(view).only_at_index
        };
        let is_private = view.is_per_index() || is_read_at_index;
        Use { window: &view.window, access: view.access(), is_private }
    };
    let output = |window: &'l Arc<_>| Use { window, access: Access::Write, is_private: false };
    launch.arguments.views.iter().map(operand).chain(launch.outputs.iter().map(output))
}

impl<E: Backend> Use<'_, E> {
    /// Whether one index's access could meet another index's.
    fn races(&self, other: &Self) -> bool {
        self.access.max(other.access) == Access::Write
            && self.window.overlaps(other.window)
            && !(self.is_private && other.is_private && self.window.is(other.window))
    }
}
