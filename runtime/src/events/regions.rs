//! What a trace can do once regions are known: split at them, and print indented by them.

use std::collections::HashMap;
use std::fmt;

use super::{PopRegion, PushRegion};
use crate::event::{Holds, Label, Stable, write_event};
use crate::matchers::{IntoMatcher, Matcher};
use crate::trace::{Loss, Trace};

/// Deeper regions are not indented further, so that printing stays linear.
const DEEPEST_INDENT: usize = 32;

/// A thread's outermost wanted region, while it is open.
struct Open {
    thread: u32,
    depth: usize,
    part: usize,
}

impl<S: Holds<PushRegion> + Holds<PopRegion> + ?Sized> Trace<S> {
    /// One part for each region of this name: the events between its push and its pop. The name
    /// is text or a matcher.
    ///
    /// A region inside one of the same name belongs to the outer part. What other threads emit
    /// meanwhile belongs too, unless they are in such a region of their own. A region that is
    /// never popped gives a part that is cut short.
    ///
    /// # Panics
    ///
    /// If there is no such region, the trace is incomplete, or another thread emits while several
    /// such regions are open: a loop over the parts would pass by accident. After
    /// [`assume_complete`](Self::assume_complete), each of those regions gets such an event.
    #[track_caller]
    pub fn regions<K>(&self, name: impl IntoMatcher<Label, K>) -> Vec<Self> {
        let (wanted, loss) = (name.into_matcher(), self.loss());
        let name = wanted.description();
        assert!(
            loss == Loss::default(),
            "cannot list every region {name}: the trace {loss}; \
             call `assume_complete()` first to list those that it has"
        );
        let mut parts: Vec<Vec<usize>> = Vec::new();
        let mut open: Vec<Open> = Vec::new();
        for index in 0..self.len() {
            let (thread, push) = (self.thread(index), self.typed::<PushRegion>(index));
            if let Some(at) = open.iter().position(|region| region.thread == thread) {
                let region = &mut open[at];
                region.depth += usize::from(push.is_some());
                region.depth -= usize::from(self.typed::<PopRegion>(index).is_some());
                if region.depth == 0 {
                    open.swap_remove(at);
                } else {
                    parts[region.part].push(index);
                }
            } else if push.is_some_and(|push| wanted.matches(&push.name)) {
                open.push(Open { thread, depth: 1, part: parts.len() });
                parts.push(Vec::new());
            } else {
                assert!(
                    open.len() < 2 || self.is_vouched_for(),
                    "cannot tell which region {name} event {index} belongs to: {} are open, all on \
                     other threads than that of {}; tie the steps together with a capture instead, \
                     or call `assume_complete()` first to give such events to each open region",
                    open.len(),
                    self.event(index),
                );
                open.iter().for_each(|region| parts[region.part].push(index));
            }
        }
        assert!(!parts.is_empty(), "no region is named {name}; {}", self.known_regions());
        let parts = parts.into_iter().enumerate().map(|(part, indices)| {
            let cut_short = open.iter().any(|region| region.part == part);
            self.pick(indices.into_iter()).with_loss(Loss { before: 0, cut_short })
        });
        parts.collect()
    }

    fn known_regions(&self) -> String {
        const LISTED: usize = 12;
        let mut names = Vec::new();
        for push in (0..self.len()).filter_map(|index| self.typed::<PushRegion>(index)) {
            if !names.contains(&&push.name) {
                if names.len() == LISTED {
                    return format!("the trace has {names:?} and more");
                }
                names.push(&push.name);
            }
        }
        if names.is_empty() {
            "the trace has none".into()
        } else {
            format!("the trace has {names:?}")
        }
    }
}

/// One event a line, indented by region. The text is the same on every run: devices and threads
/// are numbered as they first appear, and fields marked `#[event(ignore)]` are left out.
impl<S: ?Sized> fmt::Display for Trace<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loss = self.loss();
        if loss.before > 0 {
            writeln!(f, "(the trace {})", Loss { cut_short: false, ..loss })?;
        }
        let mut style = Stable::default();
        let mut threads = HashMap::new();
        for (index, event) in self.events().enumerate() {
            let known = threads.len();
            let (number, depth) = threads.entry(self.thread(index)).or_insert((known, 0_usize));
            *depth = depth.saturating_sub(event.is::<PopRegion>().into());
            write!(f, "{:1$}", "", 2 * DEEPEST_INDENT.min(*depth))?;
            *depth += usize::from(event.is::<PushRegion>());
            if *number > 0 {
                write!(f, "[thread {number}] ")?;
            }
            write_event(f, event, &mut style)?;
            writeln!(f)?;
        }
        if loss.cut_short {
            writeln!(f, "(the trace is cut short)")?;
        }
        Ok(())
    }
}
