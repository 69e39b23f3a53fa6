//! Test *how* code ran: which events happened, in what order, on which queue, and for how long.
//!
//! ```
//! use wakeline::prelude::*;
//!
//! #[derive(Event, Debug, Clone)]
//! struct Saved {
//!     step: u64,
//! }
//!
//! let trace = record(|| {
//!     let _solve = region("solve");
//!     emit(Saved { step: 3 });
//! });
//! contains_in_order!(trace, [PushRegion { name: "solve" }, Saved { step: gt(0) }, PopRegion]);
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | assert on events | [`contains_in_order!`], [`for_every!`], [`matchers`] |
//! | hear every thread and task of a test | [`#[wakeline::test]`](test) |
//! | wait for events | [`eventually!`], [`eventually_async!`] |
//! | force a race, or make a step fail | [`hold`], [`force_order!`], [`shake`], [`inject`] |
//! | define and record them | [`Event`](macro@Event), [`record`], [`Recorder`], [`events`] |
//! | assert on what waits for what | [`happens_before!`], [`concurrent!`] |
//! | time regions and kernels | [`profile`] |
#![cfg_attr(
    feature = "exec",
    doc = "| run kernels | [`kernel`], [`ExecutionSpace`], [`pipeline`], [`Timer`] |"
)]

#[cfg(not(target_family = "wasm"))]
mod start_up;

#[doc(inline)]
pub use wakeline_core::{
    AnyEvent, Error, ErrorKind, EventSet, Field, Filter, FnListener, Holds, IntoFilter, Label,
    Listener, Listening, Origin, PartialMatcher, Region, Result, Scope, Section, Subscription,
    Value, Within, current_scope, discard, emit, emit_async, emit_with, events, fallible,
    internal::EventTrait as Event, listen, listen_all, marker, next_event_id, region, section,
};
#[cfg(feature = "exec")]
#[doc(inline)]
pub use wakeline_exec::*;
/// ```
/// use wakeline::prelude::*;
///
/// #[derive(Event, Debug, Clone, PartialEq)]
/// struct Saved {
///     step: u64,
///     #[event(ignore)]
///     seconds: f64,
/// }
///
/// let trace = record(|| emit(Saved { step: 3, seconds: 0.25 }));
/// contains_exactly!(trace, [Saved::matcher().step(gt(0))]);
/// contains_exactly!(trace, [{ Saved { step: 3, seconds: 9.0 }.partial() }]);
/// ```
///
pub use wakeline_macros::Event;
/// ```
/// use wakeline::prelude::*;
///
/// #[event_set]
/// enum Regions { PushRegion, PopRegion }
///
/// let trace = Recorder::<Regions>::new().record(|| {
///     let _solve = region("solve");
///     marker("left out");
/// });
/// contains_exactly!(trace, [PushRegion, PopRegion]);
/// ```
///
pub use wakeline_macros::event_set;
/// ```
/// use wakeline::prelude::*;
///
/// #[wakeline::test]
/// fn a_worker_reports_back(events: Recording) {
///     std::thread::spawn(|| marker("done")).join().unwrap();
///     contains_exactly!(events.finish(), [ProfileEvent { name: "done" }]);
/// }
/// ```
///
pub use wakeline_macros::test;
#[doc(inline)]
pub use wakeline_trace::*;

/// The kernel language: Rust functions that run on every execution space.
///
/// On the CPU a kernel is the function itself. For the GPU, [`#[kernel]`](macro@kernel::kernel) also writes
/// a twin that goes through the same steps with handles in place of values, and so records a shader.
#[cfg(feature = "exec")]
pub mod kernel {
    #[doc(inline)]
    pub use wakeline_kernel::{
        Body, Data, Element, InPlaceCells, Index, Lanes, Offset, PhaseTarget, Scalar, TileCells,
        prelude::*,
    };
}

/// The macros, the built-in events, the spaces, views and reducers.
pub mod prelude {
    #[cfg(feature = "exec")]
    pub use {wakeline_exec::prelude::*, wakeline_kernel::prelude::*};

    pub use crate::events::*;
    pub use crate::{Capture, Event, PartialMatcher, Trace, event_set};
    pub use crate::{Recorder, Recording, record, record_all, record_async, record_with};
    pub use crate::{TimerListener, profile};
    pub use crate::{at_most_open, find_all, in_same_order, preceded_by};
    pub use crate::{concurrent, for_every, happens_before, pattern, step};
    pub use crate::{contains_exactly, contains_in_order, contains_none, contains_times};
    pub use crate::{current_scope, emit, emit_with, marker, next_event_id, region, section};
    pub use crate::{discard, named, of_type, on_space, with_id};
    pub use crate::{emit_async, eventually, eventually_async, fallible};
    pub use crate::{force_order, hold, inject, inject_panic, shake, shake_with_seed};
    pub use crate::{in_region, in_section, listen, listen_all, pair, region_boundary};
}

/// What the macros' output calls. No part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use wakeline_core::internal::launch_events;
    #[cfg(feature = "exec")]
    pub use wakeline_exec::__private::*;
    pub use wakeline_trace::__private::*;
}
