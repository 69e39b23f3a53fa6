//! Prints a trace.

use std::fmt;

use wakeline_core::EventSet;
use wakeline_core::events::{PopRegion, PushRegion};
use wakeline_core::internal::{StableStyle, write_event};

use super::base::Trace;
use super::evidence::Loss;
use crate::map::Map;
use crate::tuning::DEEPEST_INDENT;

/// One event a line, indented by region. The text is the same on every run: devices and threads
/// are numbered as they first appear, processes as they were merged, and fields marked `#[event(ignore)]` are left out.
impl<S: ?Sized> fmt::Display for Trace<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loss = self.loss();
        if loss.before > 0 || loss.unopened {
            writeln!(f, "(the trace {})", Loss { cut_short: false, ..loss })?;
        }
        let mut style = StableStyle::default();
        let mut processes = Map::default();
        for (index, event) in self.raw_events().enumerate() {
            let (member, strand) =
                (self.member_at(self.selection.position(index)), self.strand(index));
            let threads: &mut Map<_, _> = processes.entry(member).or_default();
            let known = threads.len();
            let (number, depth) =
                threads.entry(self.host_thread(index)).or_insert((known, 0_usize));
            // The push and the pop of a span do not change their thread's depth, since spans do not
            // nest on a thread. Each event adds the depth of its own spans instead.
            let is_own = strand.is_none_or(|strand| strand.host.is_none());
            let spans = strand.map_or(0, |strand| strand.spans().take(DEEPEST_INDENT).count());
            *depth = depth.saturating_sub((is_own && event.is::<PopRegion>()).into());
            write!(f, "{:1$}", "", 2 * DEEPEST_INDENT.min(*depth + spans))?;
            *depth += usize::from(is_own && event.is::<PushRegion>());
            if self.members().is_some() {
                write!(f, "[process {member}] ")?;
            }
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

impl<S: EventSet + ?Sized> Trace<S> {
    /// A listing for a log: the number of events, then each event on a line of its own. Unlike
    /// `Display`, it shows every field with its real value.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// let report = record(|| marker("here")).report();
    /// assert_eq!(report, "1 event recorded\n- ProfileEvent { name: \"here\" }\n");
    /// ```
    pub fn report(&self) -> String {
        let plural = if self.len() == 1 { "" } else { "s" };
        let let_go = match self.loss().before {
            0 => String::new(),
            count => format!(", after {count} that the recorder let go"),
        };
        let events: String = self.raw_events().map(|event| format!("- {event}\n")).collect();
        format!("{} event{plural} recorded{let_go}\n{events}", self.len())
    }
}
