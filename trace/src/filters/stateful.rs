//! Filters that remember earlier events. They run the user's matchers outside their locks.

use std::any::TypeId;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use wakeline_core::events::{
    CreateProfileSection, DestroyProfileSection, PopRegion, PushRegion, StartProfileSection,
    StopProfileSection,
};
use wakeline_core::internal::{Fit, Includes, Rule, lock};
use wakeline_core::{AnyEvent, Filter, IntoFilter, Label, Origin};

use super::field::words;
use crate::map::Map;
use crate::matchers::{IntoMatcher, Matcher};
use crate::nesting::brackets::{Blocks, Brackets, Edge};
use crate::nesting::regions::{Location, Move, Names, Nesting};

/// Accepts each Begin, push or allocation that `begin` accepts, and its End, pop or deallocation.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = Recorder::all().filter(pair(named("inner"))).record(|| {
///     let _outer = region("outer");
///     let _inner = region("inner");
/// });
/// contains_exactly!(trace, [PushRegion { name: "inner" }, PopRegion]);
/// ```
pub fn pair<M>(begin: impl IntoFilter<M>) -> Filter {
    let (begin, (has_begun, brackets, blocks)) = (begin.into_filter(), Default::default());
    let words = format!("pair({begin})");
    Filter::from_rule(words, Pair { begin, has_begun, brackets, blocks })
}

struct Pair {
    begin: Filter,
    has_begun: AtomicBool,
    /// What `begin` said of each.
    brackets: Mutex<Brackets<Fit>>,
    blocks: Mutex<Blocks<Fit>>,
}

impl Rule for Pair {
    fn needs(&self, event_type: TypeId, includes: Includes) -> bool {
        Edge::partner(event_type).is_some_and(includes)
            || self.begin.rule().needs(event_type, includes)
    }

    fn fit(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Fit {
        let (fit, edge) = (self.begin.rule().fit(event, origin), Edge::of(event));
        let neither = fit.min(Fit::Refused);
        let Some(origin) = origin else {
            return match edge {
                Some(Edge::Begin(_) | Edge::Allocate(_)) => fit,
                Some(Edge::End(_) | Edge::Free(_)) => Fit::PerhapsInside,
                None => neither,
            };
        };
        if fit.is_kept() && matches!(edge, Some(Edge::Begin(_) | Edge::Allocate(_))) {
            self.has_begun.store(true, Relaxed);
        }
        match edge {
            Some(Edge::Begin(begin)) => {
                lock(&self.brackets).open(begin.key, origin.handle(), fit);
                fit
            }
            Some(Edge::Allocate(block)) => {
                lock(&self.blocks).allocate(block, fit);
                fit
            }
            Some(Edge::End(key)) => {
                lock(&self.brackets).close(key, origin.thread()).unwrap_or(neither)
            }
            Some(Edge::Free(block)) => lock(&self.blocks).free(&block).unwrap_or(neither),
            None => neither,
        }
    }

    fn unopened(&self, is_negated: bool) -> Option<String> {
        let never_began = !self.has_begun.load(Relaxed) && !is_negated;
        let own = || never_began.then(|| format!("no pair({}) ever began", self.begin));
        self.begin.rule().unopened(is_negated).or_else(own)
    }
}

/// Accepts what happens while a [section](crate::section) with a matching name is started, on any
/// thread. It refuses the creation, start and stop of every section.
///
/// ```
/// # use wakeline::prelude::*;
/// let trace = Recorder::<ProfileEvent>::new().filter(in_section("io")).record(|| {
///     let io = section("io");
///     marker("off");
///     io.start();
///     marker("on");
/// });
/// contains_exactly!(trace, [ProfileEvent { name: "on" }]);
/// ```
pub fn in_section<K: 'static>(name: impl IntoMatcher<Label, K> + Send + Sync + 'static) -> Filter {
    let name = name.into_matcher();
    let words = words("in_section", &name);
    Filter::from_rule(words, InSection { name, sections: Mutex::default() })
}

struct InSection<N> {
    name: N,
    sections: Mutex<Sections>,
}

#[derive(Default)]
struct Sections {
    /// The matching sections, by id.
    started: Map<u32, bool>,
    any_has_started: bool,
    others: Names,
}

/// Whether any filter could need events of this type.
pub(crate) fn is_needed_by_some_filter(event_type: TypeId) -> bool {
    Edge::partner(event_type).is_some() || is_section_event(event_type)
}

fn is_section_event(event_type: TypeId) -> bool {
    event_type == TypeId::of::<CreateProfileSection>()
        || event_type == TypeId::of::<StartProfileSection>()
        || event_type == TypeId::of::<StopProfileSection>()
        || event_type == TypeId::of::<DestroyProfileSection>()
}

impl<N: Matcher<Label> + Send + Sync> Rule for InSection<N> {
    fn needs(&self, event_type: TypeId, _: Includes) -> bool {
        is_section_event(event_type)
    }

    fn fit(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Fit {
        if origin.is_none() {
            return Fit::PerhapsInside;
        } else if let Some(CreateProfileSection { name, section_id }) = event.downcast_ref() {
            if self.name.matches(name) {
                lock(&self.sections).started.insert(*section_id, false);
            } else {
                lock(&self.sections).others.add(name);
            }
            return Fit::Refused;
        }
        let Sections { started, any_has_started, .. } = &mut *lock(&self.sections);
        if let Some(StartProfileSection { section_id }) = event.downcast_ref() {
            started.entry(*section_id).and_modify(|on| (*on, *any_has_started) = (true, true));
            Fit::Refused
        } else if let Some(StopProfileSection { section_id }) = event.downcast_ref() {
            started.entry(*section_id).and_modify(|on| *on = false);
            Fit::Refused
        } else {
            let inside = started.values().any(|&on| on);
            if let Some(DestroyProfileSection { section_id }) = event.downcast_ref() {
                started.remove(section_id);
            }
            if inside { Fit::Inside } else { Fit::Outside }
        }
    }

    fn unopened(&self, is_negated: bool) -> Option<String> {
        let (name, sections) = (self.name.description(), lock(&self.sections));
        (!sections.any_has_started && !is_negated).then(|| {
            format!("the section {name} never started (of others, it saw {})", sections.others)
        })
    }
}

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
