//! Filters that remember earlier events. They run the user's matchers outside their locks.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Mutex;

use super::field::words;
use super::{Filter, Includes, IntoFilter, Rule};
use crate::event::{AnyEvent, Label};
use crate::events::{
    CreateProfileSection, DestroyProfileSection, PopRegion, PushRegion, StartProfileSection,
    StopProfileSection,
};
use crate::listen::{Blocks, Brackets, Edge, Origin, lock};
use crate::matchers::{IntoMatcher, Matcher};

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
    let Filter { rule, words } = begin.into_filter();
    let rule = Pair { begin: rule, brackets: Mutex::default(), blocks: Mutex::default() };
    Filter { words: format!("pair({words})"), rule: Box::new(rule) }
}

struct Pair {
    begin: Box<dyn Rule>,
    /// Whether each was accepted.
    brackets: Mutex<Brackets<bool>>,
    blocks: Mutex<Blocks<bool>>,
}

impl Rule for Pair {
    fn needs(&self, event_type: TypeId, includes: Includes) -> bool {
        Edge::partner(event_type).is_some_and(includes) || self.begin.needs(event_type, includes)
    }

    fn accepts(&self, event: &dyn AnyEvent, origin: &Origin) -> bool {
        let accepted = self.begin.accepts(event, origin);
        match Edge::of(event) {
            Some(Edge::Begin(begin)) => {
                lock(&self.brackets).open(begin.key, origin.handle(), accepted);
                accepted
            }
            Some(Edge::Allocate(block)) => {
                lock(&self.blocks).allocate(block, accepted);
                accepted
            }
            Some(Edge::End(key)) => lock(&self.brackets).close(key, origin.thread()) == Some(true),
            Some(Edge::Free(block)) => lock(&self.blocks).free(&block) == Some(true),
            None => false,
        }
    }
}

/// Accepts what happens while a [section](crate::section) with a matching name is started, on any
/// thread. It refuses the creation, start and stop of every section.
pub fn in_section<K: 'static>(name: impl IntoMatcher<Label, K> + Send + Sync + 'static) -> Filter {
    let name = name.into_matcher();
    let words = words("in_section", &name);
    Filter { words, rule: Box::new(InSection { name, started: Mutex::default() }) }
}

struct InSection<N> {
    name: N,
    /// The matching sections, by id.
    started: Mutex<BTreeMap<u32, bool>>,
}

pub(super) fn is_section_event(event_type: TypeId) -> bool {
    event_type == TypeId::of::<CreateProfileSection>()
        || event_type == TypeId::of::<StartProfileSection>()
        || event_type == TypeId::of::<StopProfileSection>()
        || event_type == TypeId::of::<DestroyProfileSection>()
}

impl<N: Matcher<Label> + Send + Sync> Rule for InSection<N> {
    fn needs(&self, event_type: TypeId, _: Includes) -> bool {
        is_section_event(event_type)
    }

    fn accepts(&self, event: &dyn AnyEvent, _: &Origin) -> bool {
        let switch = |id, on| {
            lock(&self.started).entry(id).and_modify(|started| *started = on);
            false
        };
        if let Some(CreateProfileSection { name, section_id }) = event.downcast_ref() {
            if self.name.matches(name) {
                lock(&self.started).insert(*section_id, false);
            }
            false
        } else if let Some(StartProfileSection { section_id }) = event.downcast_ref() {
            switch(*section_id, true)
        } else if let Some(StopProfileSection { section_id }) = event.downcast_ref() {
            switch(*section_id, false)
        } else {
            let mut started = lock(&self.started);
            let inside = started.values().any(|&started| started);
            if let Some(DestroyProfileSection { section_id }) = event.downcast_ref() {
                started.remove(section_id);
            }
            inside
        }
    }
}

/// Accepts what happens between the push and the pop of a region with a matching name: on its
/// thread, in its kernels, and in any [scope](crate::current_scope) that was taken inside it.
pub fn in_region<K: 'static>(name: impl IntoMatcher<Label, K> + Send + Sync + 'static) -> Filter {
    InRegion::filter("in_region", name.into_matcher(), Part::Inside)
}

/// Accepts the push and the pop of a region with a matching name, unless it is inside another such.
pub fn region_boundary<K: 'static>(
    name: impl IntoMatcher<Label, K> + Send + Sync + 'static,
) -> Filter {
    InRegion::filter("region_boundary", name.into_matcher(), Part::Boundary)
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Outside,
    Boundary,
    Inside,
}

struct InRegion<N> {
    name: N,
    accepted: Part,
    /// The outermost matching region of each thread that is in one.
    open: Mutex<BTreeMap<u32, OpenRegion>>,
}

struct OpenRegion {
    tick: u64,
    depth: u64,
    /// What its push counted as. Its pop must count as the same.
    edges: Part,
}

impl<N: Matcher<Label> + Send + Sync + 'static> InRegion<N> {
    fn filter(function: &str, name: N, accepted: Part) -> Filter {
        let words = words(function, &name);
        Filter { words, rule: Box::new(Self { name, accepted, open: Mutex::default() }) }
    }

    fn locate(&self, event: &dyn AnyEvent, origin: &Origin) -> Part {
        let push = event.downcast_ref().map(|PushRegion { name }| self.name.matches(name));
        let mut open = lock(&self.open);
        if let Some(own) = open.get_mut(&origin.thread()) {
            own.depth += u64::from(push.is_some());
            own.depth -= u64::from(event.is::<PopRegion>());
            let (depth, edges) = (own.depth, own.edges);
            if depth > 0 {
                return Part::Inside;
            }
            open.remove(&origin.thread());
            return edges;
        }
        let mut forks = origin.forks.iter();
        let inherited =
            forks.any(|fork| open.get(&fork.thread).is_some_and(|it| it.tick <= fork.tick));
        if push == Some(true) {
            let edges = if inherited { Part::Inside } else { Part::Boundary };
            open.insert(origin.thread(), OpenRegion { tick: origin.place.tick, depth: 1, edges });
            return edges;
        }
        if inherited { Part::Inside } else { Part::Outside }
    }
}

impl<N: Matcher<Label> + Send + Sync + 'static> Rule for InRegion<N> {
    fn needs(&self, event_type: TypeId, _: Includes) -> bool {
        event_type == TypeId::of::<PushRegion>() || event_type == TypeId::of::<PopRegion>()
    }

    fn accepts(&self, event: &dyn AnyEvent, origin: &Origin) -> bool {
        self.locate(event, origin) == self.accepted
    }
}
