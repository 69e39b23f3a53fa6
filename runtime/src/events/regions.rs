//! What a trace can do once regions are known: split at them, and print indented by them.

use std::fmt;

use super::nesting::{Move, Nesting, Whereabouts};
use super::{PopRegion, PushRegion};
use crate::event::{Holds, Label, Stable, write_event};
use crate::matchers::{IntoMatcher, Matcher};
use crate::trace::strand::Strand;
use crate::trace::{Loss, Map, Trace};

/// Deeper regions are not indented further, so that printing stays linear.
const DEEPEST_INDENT: usize = 32;

impl<S: Holds<PushRegion> + Holds<PopRegion> + ?Sized> Trace<S> {
    /// One part for each region of this name: the events between its push and its pop. The name
    /// is text or a matcher.
    ///
    /// A part has the events of the region's thread, of its kernels, and of the scopes that were taken
    /// inside it. It also has what other threads emit meanwhile, since they may be a pool that works
    /// for it, unless they belong to another such region. A region of the same name on the same thread
    /// belongs to the outer part. One that is never popped gives a part that is cut short.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let trace = record(|| {
    ///     for _ in 0..2 {
    ///         let _round = region("round");
    ///         marker("checked");
    ///     }
    /// });
    /// for round in trace.regions("round") {
    ///     contains_exactly!(round, [ProfileEvent { name: "checked" }]);
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no such region or the trace is incomplete: a loop over the parts would pass by
    /// accident. Also if several such regions are open and an event may belong to any of them. After
    /// [`assume_complete`](Self::assume_complete), each of them gets such an event.
    #[track_caller]
    pub fn regions<K>(&self, name: impl IntoMatcher<Label, K>) -> Vec<Self> {
        let wanted = name.into_matcher();
        let name = wanted.description();
        self.expect_complete(format_args!("list every region {name}"));
        let (mut nesting, mut parts) = (Nesting::default(), Vec::<Vec<usize>>::new());
        let mut unknown = Strand::default();
        for (index, event) in self.events().enumerate() {
            let strand = self.strand(index);
            unknown.thread = self.thread(index);
            match nesting.locate(Move::of(event, &wanted), strand.unwrap_or(&unknown)) {
                Whereabouts::Inside(part) => parts[part].push(index),
                Whereabouts::Edge { .. } => parts.resize(nesting.opened, Vec::new()),
                Whereabouts::Outside => {
                    let open = nesting.open();
                    assert!(
                        open.len() < 2 || self.coverage().vouched_for,
                        "cannot tell which region {name} event {index} belongs to: {} are open, all \
                         on other threads than that of {event}; tie the steps together with a capture \
                         instead, or call `assume_complete()` first to give such events to each open \
                         region",
                        open.len(),
                    );
                    open.for_each(|part| parts[part].push(index));
                }
            }
        }
        assert!(!parts.is_empty(), "no region is named {name}; the trace has {}", nesting.others);
        let mut parts: Vec<Self> = parts.into_iter().map(|it| self.pick(it.into_iter())).collect();
        for part in nesting.open() {
            parts[part] =
                parts[part].clone().with_loss(Loss { cut_short: true, ..Loss::default() });
        }
        parts
    }
}

/// One event a line, indented by region. The text is the same on every run: devices and threads
/// are numbered as they first appear, and fields marked `#[event(ignore)]` are left out.
impl<S: ?Sized> fmt::Display for Trace<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loss = self.loss();
        if loss.before > 0 || loss.unopened {
            writeln!(f, "(the trace {})", Loss { cut_short: false, ..loss })?;
        }
        let mut style = Stable::default();
        let mut threads = Map::default();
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
