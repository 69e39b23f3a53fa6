//! What launches do to the [validity](super::validity) of their views.

use std::ops::Range;
use std::{array, mem};

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::param::Kind;

use super::claim::Touch;
use super::validity::{self, Effect, Role};
use super::{Access, Backend, Fault, Form, Launch, Window};

impl<E: Backend> Window<E> {
    pub fn effect(&self, role: Role) -> Effect<'_> {
        Effect { validity: &self.buffer.validity, elements: self.layout, role }
    }

    /// Fails if an element is invalid. Earlier writes must have finished.
    pub fn check_valid(&self) -> Result<()> {
        self.buffer.validity.read(&self.layout).map_err(|read| read.fault().report())
    }
}

impl<E: Backend> Launch<'_, E> {
    /// The launch must have been checked.
    #[inline]
    pub fn effects(&self) -> impl Iterator<Item = Effect<'_>> {
        let views = self.arguments.views.iter().filter(|_| self.domain.len > 0).map(|view| {
            let role = match (view.access(), self.program) {
                (Access::Read, _) => Role::Read,
                (_, Some(program)) if view.kind == Kind::Own => {
                    Role::Assign(program, view.position)
                }
                _ => Role::Update,
            };
            self.effect(&view.window, role, view.is_per_index())
        });
        let is_scan = matches!(self.form, Form::Scan { .. });
        views.chain(self.outputs.iter().map(move |it| self.effect(it, Role::Overwrite, is_scan)))
    }

    #[inline]
    fn effect<'w>(&self, window: &'w Window<E>, role: Role, is_per_index: bool) -> Effect<'w> {
        let (mut effect, domain) = (window.effect(role), &self.domain);
        if is_per_index && domain.extents != window.layout.extents {
            let indices: [Range<usize>; 3] =
                array::from_fn(|axis| domain.starts[axis]..domain.end(axis));
            effect.elements = window.layout.part(&indices[..domain.rank]);
        }
        effect
    }
}

/// Calls `run` for these launches, which are one or a graph's. In the host's space it applies their
/// effects, and a read of an invalid element fails in place of the call. A device applies them later.
#[inline(always)]
pub(super) fn run<'l, 'a: 'l, E: Backend, T>(
    launches: impl Iterator<Item = &'l Launch<'a, E>> + Clone,
    touches: &[Touch<'_, E>],
    run: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if !E::IS_HOST {
        return run();
    }
    if touches.iter().any(|(buffer, ..)| buffer.validity.has_invalid()) {
        apply(launches.clone())?;
    }
    let on_panic = OnDrop(|| {
        let label = launches.clone().find(|it| it.program.is_none()).map(|it| &it.label);
        let message = label.map_or("a launch".into(), |label| format!("{label:?}")) + " panicked";
        invalidate(launches.clone(), &Fault::unlisted(Error::new(ErrorKind::KernelFault, message)));
    });
    let outcome = run();
    mem::forget(on_panic);
    if let Err(error) = &outcome {
        invalidate(launches, &Fault::unlisted(error.clone()));
    }
    outcome
}

#[cold]
fn apply<'l, 'a: 'l, E: Backend>(
    launches: impl Iterator<Item = &'l Launch<'a, E>> + Clone,
) -> Result<()> {
    for launch in launches.clone() {
        if let Err(read) = validity::apply(launch.effects()) {
            invalidate(launches, &read.cause);
            return Err(read.fault_of(&launch.label).report());
        }
    }
    Ok(())
}

#[cold]
fn invalidate<'l, 'a: 'l, E: Backend>(
    launches: impl Iterator<Item = &'l Launch<'a, E>>,
    cause: &Fault,
) {
    validity::invalidate(launches.flat_map(|launch| launch.effects()), cause);
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
