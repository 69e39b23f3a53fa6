//! x

use std::any::TypeId;
use std::sync::Mutex;

use wakeline_core::events::{PopRegion, PushRegion};
use wakeline_core::internal::{Fit, Includes, Rule, lock};
use wakeline_core::{AnyEvent, Filter, Label, Origin};

use super::field::words;
use crate::matchers::{IntoMatcher, Matcher};
use crate::nesting::regions::{Location, Move, Nesting};

/// Accepts what happens between the push and the pop of a region with a matching name: on its
/// thread, in its kernels, and in any [scope](crate::current_scope) that was taken inside it. A recorder
/// keeps aside what other threads emit meanwhile, since they may be a pool that works for the region.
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
        Location { is_inside: true, .. } => Fit::Inside,
        Location { is_edge: false, is_in_doubt: true, .. } => Fit::PerhapsInside,
        _ => Fit::Outside,
    })
}

/// Accepts the push and the pop of a region with a matching name, unless it is inside another such.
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
        Location { is_inside: false, is_edge: true, .. } => Fit::Accepted,
        Location { is_inside: false, is_in_doubt: false, .. } => Fit::Outside,
        _ => Fit::Refused,
    })
}

struct InRegion<N> {
    name: N,
    judge: fn(Location) -> Fit,
    nesting: Mutex<Nesting>,
}

impl<N: Matcher<Label> + Send + Sync + 'static> InRegion<N> {
    fn filter(function: &str, name: N, judge: fn(Location) -> Fit) -> Filter {
        let words = words(function, &name);
        Filter::from_rule(words, Self { name, judge, nesting: Mutex::default() })
    }
}

impl<N: Matcher<Label> + Send + Sync> Rule for InRegion<N> {
    fn needs(&self, event_type: TypeId, _: Includes) -> bool {
        event_type == TypeId::of::<PushRegion>() || event_type == TypeId::of::<PopRegion>()
    }

    fn fit(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Fit {
        let step = Move::of(event, &self.name);
        (self.judge)(match origin {
            Some(origin) => lock(&self.nesting).locate(step, origin.strand()),
            None => Location { is_in_doubt: true, ..Location::default() },
        })
    }

    fn unopened(&self, is_negated: bool) -> Option<String> {
        let (name, Nesting { opened, others, .. }) =
            (self.name.description(), &*lock(&self.nesting));
        (*opened == 0 && !is_negated)
            .then(|| format!("the region {name} never opened (it saw {others})"))
    }
}
