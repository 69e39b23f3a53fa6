//! Regions: named stretches of one thread's work, which nest.

use std::any::TypeId;
use std::mem::ManuallyDrop;

use super::recipients::Recipients;
use crate::dispatch::current::{nobody_listens, route};
use crate::event::built_in::{PopRegion, PushRegion};
use crate::event::label::Label;

/// Emits [`PushRegion`] now, and [`PopRegion`] when the guard is dropped.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| {
///     let _solve = region("solve");
///     marker("converged");
/// });
/// assert_eq!(trace.len(), 3);
/// ```
#[inline(always)]
pub fn region(name: impl AsRef<str>) -> Region {
    if nobody_listens() { Region::UNHEARD } else { Region::open(name.as_ref()) }
}

/// An open [`region`].
#[must_use = "the region ends when this is dropped"]
pub struct Region(
    // `drop` empties it. Without `ManuallyDrop`, each caller would also hold the code to free its contents.
    ManuallyDrop<Option<Recipients>>,
);

impl Region {
    const UNHEARD: Self = Self(ManuallyDrop::new(None));

    fn open(name: &str) -> Self {
        let types = [TypeId::of::<PushRegion>(), TypeId::of::<PopRegion>()];
        let Some(route) = route().filter(|route| route.is_wanted(&types)) else {
            return Self::UNHEARD;
        };
        // The guard comes first, so that the region is closed if a listener panics.
        let region = Self(ManuallyDrop::new(Some(Recipients::on(&route))));
        route.send(PushRegion { name: Label::new(name) });
        region
    }

    #[inline(never)]
    fn close(recipients: Recipients) {
        let (route, thread) = recipients.into_route();
        route.send_as(PopRegion, thread);
    }
}

impl Drop for Region {
    #[inline(always)]
    fn drop(&mut self) {
        if !cfg!(feature = "off")
            && let Some(recipients) = self.0.take()
        {
            Self::close(recipients);
        }
    }
}

impl std::fmt::Debug for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Region").finish_non_exhaustive()
    }
}
