//! What `wakeline-rules` builds on. It makes the same patterns as the macros do, but at run time.

use wakeline_core::Event;
use wakeline_core::internal::short_name;

pub use crate::ambiguity::{count as ambiguities, fits, is_on_trial};
pub use crate::dynamic::compare::is_plain_text;
pub use crate::dynamic::debug_string::unescape;
pub use crate::dynamic::debug_text::{duration as printed_duration, split as split_printed};
pub use crate::files::{BuiltInVisitor, DECOY, TRACING_TYPES, for_each_built_in, in_time_order};
pub use crate::matchers::capture::AnyCapture;
pub use crate::matchers::keyed::{Keyed, find as find_key, letters as letters_of_key};
pub use crate::pattern::{Events, HasProcesses, Leaf, Probed, Provenance, Unread};
pub use crate::trace::evidence::Skew;
pub use crate::tuning::EVENTS_SEARCHED_FOR_A_KEY;
use crate::{Trace, UntypedEvent};

/// `trace.only::<E>()`, as a trace of any type.
pub fn only<E: Event>(trace: &Trace) -> Trace {
    trace.only::<E>().erased()
}

/// The part with the untyped events that `is_wanted`.
pub fn only_untyped(trace: &Trace, is_wanted: impl Fn(&UntypedEvent) -> bool) -> Trace {
    let all = trace.only::<UntypedEvent>();
    let indices = Vec::from_iter((0..all.len()).filter(|&index| is_wanted(&all[index])));
    all.with_selection(all.selection.pick(&indices))
}

/// Whether every process was saved with the user's type of this name, if it had any such events.
pub fn was_saved_with(trace: &Trace, name: &str) -> bool {
    let has_it = |listed: &[String]| listed.iter().any(|path| short_name(path) == name);
    trace.processes().iter().all(|process| process.saved_types().is_none_or(has_it))
}
