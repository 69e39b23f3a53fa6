//! Wakeline's recorders, traces and assertions. Use them through the crate `wakeline`, which
//! re-exports all of this one. This page is a tour for those who work on it.
//!
//! ```
//! use wakeline::prelude::*;
//!
//! let trace = record(|| marker("here"));
//! contains_exactly!(trace, [ProfileEvent { name: "here" }]);
//! ```
//!
//! | Part | Job | Start at |
//! |---|---|---|
//! | `recorder`, `filters` | make a trace of the events that `wakeline-core` collects | [`Recorder`], [`in_region`] |
//! | `trace` | a finished recording, and the evidence of what it can prove | [`Trace`] |
//! | [`matchers`], `pattern` | tests of one value, and the search for a sequence of events | [`contains_in_order!`] |
//! | `waiting`, `steering` | wait for a pattern; stop threads at events, and make events fail | [`eventually!`], [`hold`], [`shake`] |
//! | `happens_before` | the order that a trace proves, and the graphs that it describes | [`happens_before!`] |
//! | `profile`, `check`, `diff` | times, flaws and differences | [`profile()`], [`Trace::check`] |
//! | `files`, `bridges` | trace files, Kokkos tools, and the `tracing` and `log` crates | `Trace::save` |
//! | `kokkos_traces` | tells the work of C++ Kokkos itself from the program's | |
//! | `testing` | runs a `#[wakeline::test]` in a process of its own | |
//! | `nesting`, `dynamic` | which End closes which Begin; fields that are known only at run time | |
//! | `tuning` | the numbers that were chosen by judgement or by measurement | |

// Each module imports only from its own group and from the groups above it.
mod ambiguity;
#[cfg(feature = "dynamic")]
mod dynamic;
mod map;
#[cfg(any(feature = "files", all(feature = "kokkos-tools", unix)))]
mod os;
mod sort;
mod tuning;

pub mod matchers;
mod trace;

mod nesting;
mod pattern;

mod kokkos_traces;

mod bridges;
mod check;
#[cfg(feature = "files")]
mod files;
mod filters;
mod happens_before;
mod regions;

mod waiting;

mod profile;
mod recorder;
mod steering;

#[cfg(feature = "files")]
mod diff;
#[cfg(feature = "files")]
mod for_rules;
mod testing;
mod wrong_subjects;

#[cfg(feature = "tracing")]
pub use bridges::tracing;
pub use check::{Finding, Flaw};
pub use filters::{
    in_region, in_section, named, of_type, on_space, pair, region_boundary, with_id,
};
pub use happens_before::RecordedGraph;
pub use matchers::Capture;
pub use nesting::Activity;
pub use pattern::{AsEvents, Failure, FailureKind, Found, Pattern};
pub use profile::{Profile, ProfileRow, Profiler, Sample, TimerListener, Timing, profile};
pub use recorder::{Recorder, Recording, record, record_all, record_async, record_with};
pub use steering::{
    ForcedOrder, Hold, Injection, hold, inject, inject_panic, shake, shake_with_seed,
};
pub use trace::saved::Process;
pub use trace::{Iter as TraceIter, Loss, Trace};
#[cfg(feature = "files")]
pub use {
    dynamic::UntypedEvent,
    files::{TraceLoader, write_chrome_trace},
};
#[cfg(feature = "dynamic")]
pub use {
    dynamic::{FieldValue, Fields},
    matchers::keyed::has_field,
};

/// What the macros' output and Wakeline's other crates call. No part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use wakeline_core::__private::*;

    #[cfg(feature = "files")]
    pub use crate::diff::{Difference, SlowdownThresholds, TraceSummary, compare_summaries};
    #[cfg(feature = "files")]
    pub use crate::files::{Stream as TraceStream, announce_to_test};
    pub use crate::kokkos_traces::labels as kokkos_labels;
    pub use crate::pattern::expansion::*;
    pub use crate::profile::for_show::*;
    pub use crate::steering::force_order;
    pub use crate::testing::expansion::*;
    pub use crate::waiting::{Wait, must_be_awaited};

    /// What `wakeline-rules` builds on.
    #[cfg(feature = "files")]
    pub mod for_rules {
        pub use crate::for_rules::*;
    }

    /// What turns the first argument of an assertion into events.
    pub mod subjects {
        pub use crate::pattern::{CollectEvents as _, LendEvents as _};
        pub use crate::wrong_subjects::{
            Paired as _, Unawaited as _, Undrained as _, Unfinished as _, Wrapped as _,
        };
    }

    /// What turns the first argument of a wait into a feed of events.
    pub mod sources {
        pub use crate::recorder::RecordingSource as _;
        pub use crate::waiting::{
            ChannelSource as _, IteratorSource as _, StreamSource as _, TokioSource as _,
        };
        pub use crate::wrong_subjects::Finished as _;
    }

    /// Registers the process-wide listeners that environment variables ask for. `wait_for_devices`
    /// is what a Kokkos tool's fence calls.
    pub fn start_from_environment(wait_for_devices: fn()) {
        #[cfg(feature = "files")]
        crate::files::start_from_environment();
        #[cfg(not(feature = "files"))]
        wakeline_core::internal::warn_if_set("WAKELINE_TRACE", "Wakeline's feature `files` is off");
        #[cfg(all(feature = "kokkos-tools", unix))]
        crate::bridges::kokkos::start_from_environment(wait_for_devices);
        #[cfg(not(feature = "kokkos-tools"))]
        wakeline_core::internal::warn_if_set(
            "KOKKOS_TOOLS_LIBS",
            "Wakeline's feature `kokkos-tools` is off",
        );
        let _ = wait_for_devices;
    }
}
