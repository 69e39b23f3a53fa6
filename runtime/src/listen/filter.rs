//! Chooses which events a recorder, a listener or a timer takes.

use std::any::TypeId;

use super::Origin;
use crate::event::AnyEvent;

/// A test of events as they happen.
pub struct Filter(Vec<fn(&dyn AnyEvent) -> bool>);

/// What can serve as a [`Filter`].
pub trait IntoFilter<Marker> {
    /// The filter.
    fn into_filter(self) -> Filter;
}

impl IntoFilter<()> for fn(&dyn AnyEvent) -> bool {
    fn into_filter(self) -> Filter {
        Filter(vec![self])
    }
}

impl Filter {
    pub(super) fn after<M>(earlier: Option<Self>, filter: impl IntoFilter<M>) -> Self {
        Self(earlier.into_iter().chain([filter.into_filter()]).flat_map(|it| it.0).collect())
    }

    pub(super) fn needs(&self, _: TypeId, _: fn(TypeId) -> bool) -> bool {
        false
    }

    pub(super) fn accepts(&self, event: &dyn AnyEvent, _: &Origin) -> bool {
        self.0.iter().all(|test| test(event))
    }
}
