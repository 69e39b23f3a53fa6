//! How launches change the [validity](crate::faults::Validity) of their views.

use std::mem;

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::param::Kind;

use super::typed::{Launch, LaunchBackend, LaunchKind};
use crate::claims::{Access, Claim};
use crate::faults::{Effect, Fault, Role, apply_effects, invalidate};
use crate::layout::Colour;
use crate::memory::{Buffer, Window};

impl<E: LaunchBackend> Launch<'_, E> {
    /// How the launch uses each of its views. The launch must have been checked.
    #[inline]
    pub fn effects(&self) -> impl Iterator<Item = Effect<'_>> {
        let views = self.arguments.views.iter().filter(|_| self.domain.len > 0).map(|view| {
            let role = match (view.access(), self.program) {
                (Access::Read, _) => Role::Read,
                // A coloured launch leaves the other colours of its box as they are.
                (_, Some(program))
                    if view.kind == Kind::ElementMut && self.domain.colour == Colour::All =>
                {
                    Role::Assign(program, view.position)
                }
                _ => Role::Update,
            };
            self.effect(&view.window, role, view.is_per_index())
        });
        let is_scan = matches!(self.kind, LaunchKind::Scan { .. });
        views.chain(self.outputs.iter().map(move |it| self.effect(it, Role::Overwrite, is_scan)))
    }

    #[inline]
    fn effect<'w>(&self, window: &'w Window<E>, role: Role, is_per_index: bool) -> Effect<'w> {
        let (mut effect, domain) = (window.effect(role), &self.domain);
        if is_per_index
            && (0..domain.rank).any(|it| domain.extents[it] != window.layout.extents[it])
        {
            effect.elements = window.layout.part(&domain.ranges()[..domain.rank]);
        }
        effect
    }
}

/// Calls `run`, which runs these launches: a single one, or those of a graph. On the host this also
/// applies their effects, and fails without calling `run` if they read an invalid element. A device
/// applies the effects later, when the work has finished.
#[inline(always)]
pub(crate) fn run_with_effects<'l, 'a: 'l, E: LaunchBackend, T>(
    launches: impl Iterator<Item = &'l Launch<'a, E>> + Clone,
    claims: &[Claim<'_, Buffer<E>>],
    run: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if !E::IS_HOST {
        return run();
    }
    if claims.iter().any(|(buffer, ..)| buffer.validity.has_invalid()) {
        apply(launches.clone())?;
    }
    let on_panic = OnDrop(|| {
        let label = launches.clone().find(|it| it.is_closure()).map(|it| &it.label);
        let message = label.map_or("a launch".into(), |label| format!("{label:?}")) + " panicked";
        invalidate_launches(
            launches.clone(),
            &Fault::unlisted(Error::new(ErrorKind::KernelFault, message)),
        );
    });
    let outcome = run();
    mem::forget(on_panic);
    if let Err(error) = &outcome {
        invalidate_launches(launches, &Fault::unlisted(error.clone()));
    }
    outcome
}

#[cold]
fn apply<'l, 'a: 'l, E: LaunchBackend>(
    launches: impl Iterator<Item = &'l Launch<'a, E>> + Clone,
) -> Result<()> {
    for launch in launches.clone() {
        if let Err(read) = apply_effects(launch.effects()) {
            invalidate_launches(launches, &read.cause);
            return Err(read.fault_of(&launch.label).report());
        }
    }
    Ok(())
}

#[cold]
fn invalidate_launches<'l, 'a: 'l, E: LaunchBackend>(
    launches: impl Iterator<Item = &'l Launch<'a, E>>,
    cause: &Fault,
) {
    invalidate(launches.flat_map(|launch| launch.effects()), cause);
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
