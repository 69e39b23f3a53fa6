//! The filter that keeps an End exactly if it kept the Begin.

use std::any::TypeId;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wakeline_core::internal::{Decision, Includes, Rule, lock};
use wakeline_core::{AnyEvent, Filter, IntoFilter, Origin};

use crate::nesting::{Blocks, Edge, OpenPairs};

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
    let description = format!("pair({begin})");
    Filter::from_rule(description, Pair { begin, has_begun, brackets, blocks })
}

struct Pair {
    begin: Filter,
    has_begun: AtomicBool,
    /// The answer that `begin` gave for each open region and operation.
    brackets: Mutex<OpenPairs<Decision>>,
    blocks: Mutex<Blocks<Decision>>,
}

impl Rule for Pair {
    fn needs(&self, event_type: TypeId, includes: Includes) -> bool {
        Edge::partner(event_type).is_some_and(includes)
            || self.begin.rule().needs(event_type, includes)
    }

    fn decide(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Decision {
        let (decision, edge) = (self.begin.rule().decide(event, origin), Edge::of(event));
        let neither = decision.min(Decision::Refused);
        let Some(origin) = origin else {
            return match edge {
                Some(Edge::Begin(_) | Edge::Allocate(_)) => decision,
                Some(Edge::End(_) | Edge::Free(_)) => Decision::PerhapsInside,
                None => neither,
            };
        };
        if decision.is_kept() && matches!(edge, Some(Edge::Begin(_) | Edge::Allocate(_))) {
            self.has_begun.store(true, Relaxed);
        }
        match edge {
            Some(Edge::Begin(begin)) => {
                lock(&self.brackets).open(begin.key, origin.handle(), decision);
                decision
            }
            Some(Edge::Allocate(block)) => {
                lock(&self.blocks).allocate(block, decision);
                decision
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
