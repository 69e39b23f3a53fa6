//! The filters that keep the inside or the ends of a region.
//!
//! `in_region` follows scopes and not only threads. Which chunks of a kernel run on the calling
//! thread depends on timing. If only those were inside the region, one program would give different
//! traces.

use std::any::TypeId;
use std::sync::Mutex;

use wakeline_core::events::{PopRegion, PushRegion};
use wakeline_core::internal::{Decision, Includes, Rule, lock};
use wakeline_core::{AnyEvent, Filter, Label, Origin};

use super::field::describe_filter;
use crate::matchers::{IntoMatcher, Matcher};
use crate::nesting::regions::{Change, Location, RegionTracker};

/// Accepts what happens between the push and the pop of a region with a matching name: on its
/// thread, in its kernels, and in any [scope](wakeline_core::current_scope) that was taken inside
/// it.
///
/// What other threads emit meanwhile is left out. They may be a pool that works for the region, so
/// an assertion on the trace fails if their events would make it fail.
///
/// If no such region opens, a recorder's trace counts as incomplete, so that a misspelt name lets
/// no assertion pass by accident.
///
/// ```
/// use wakeline::prelude::*;
///
/// let record_in = |name| {
///     Recorder::all().filter(in_region(name)).record(|| drop(region("request")))
/// };
/// contains_none!(record_in("request"), BeginFence);
/// assert!(pattern![!BeginFence].check(&record_in("reqest")).is_err());
/// ```
pub fn in_region<K: 'static>(name: impl IntoMatcher<Label, K> + Send + Sync + 'static) -> Filter {
    InRegion::filter("in_region", name.into_matcher(), |at| match at {
        Location { is_inside: true, .. } => Decision::Inside,
        Location { is_boundary: false, may_be_inside: true, .. } => Decision::PerhapsInside,
        _ => Decision::Outside,
    })
}

/// Accepts the push and the pop of a region with a matching name, unless that region is inside
/// another with a matching name.
///
/// ```
/// # use wakeline::prelude::*;
/// let trace = Recorder::all().filter(region_boundary("solve")).record(|| {
///     let _solve = region("solve");
///     marker("inside");
/// });
/// contains_exactly!(trace, [PushRegion, PopRegion]);
/// ```
pub fn region_boundary<K: 'static>(
    name: impl IntoMatcher<Label, K> + Send + Sync + 'static,
) -> Filter {
    InRegion::filter("region_boundary", name.into_matcher(), |at| match at {
        Location { is_inside: false, is_boundary: true, .. } => Decision::Accepted,
        Location { is_inside: false, may_be_inside: false, .. } => Decision::Outside,
        _ => Decision::Refused,
    })
}

struct InRegion<N> {
    name: N,
    decision_for: fn(Location) -> Decision,
    nesting: Mutex<RegionTracker>,
}

impl<N: Matcher<Label> + Send + Sync + 'static> InRegion<N> {
    fn filter(function: &str, name: N, decision_for: fn(Location) -> Decision) -> Filter {
        let description = describe_filter(function, &name);
        Filter::from_rule(description, Self { name, decision_for, nesting: Mutex::default() })
    }
}

impl<N: Matcher<Label> + Send + Sync> Rule for InRegion<N> {
    fn needs(&self, event_type: TypeId, _: Includes) -> bool {
        event_type == TypeId::of::<PushRegion>() || event_type == TypeId::of::<PopRegion>()
    }

    fn decide(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Decision {
        let change = Change::of(event, &self.name);
        (self.decision_for)(match origin {
            Some(origin) => lock(&self.nesting).locate(change, origin.strand()),
            None => Location { may_be_inside: true, ..Location::default() },
        })
    }

    fn unopened(&self, is_negated: bool) -> Option<String> {
        let (name, RegionTracker { opened, other_names, .. }) =
            (self.name.description(), &*lock(&self.nesting));
        (*opened == 0 && !is_negated)
            .then(|| format!("the region {name} never opened (it saw {other_names})"))
    }
}
