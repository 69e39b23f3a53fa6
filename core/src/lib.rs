//! What a library depends on in order to emit Wakeline events.
//!
//! Use this crate in code that only *emits*: it has no regex, no search and no execution space, and it
//! builds about as fast as `tracing`. To record events and assert on them, add `wakeline` as a
//! dev-dependency. It re-exports all of this crate, so a program that uses `wakeline` need not name this one.
//!
//! ```
//! use wakeline_core::{Event, emit, region};
//!
//! #[derive(Event, Debug, Clone)]
//! pub struct Flushed {
//!     pub bytes: usize,
//! }
//!
//! pub fn flush(data: &[u8]) {
//!     let _flush = region("flush");
//!     emit(Flushed { bytes: data.len() });
//! }
//!
//! // In a test:
//! use wakeline::prelude::{contains_in_order, record};
//! contains_in_order!(record(|| flush(b"abc")), [Flushed { bytes: 3 }]);
//! ```
//!
//! While nobody listens, an emit costs two loads and a branch.
//!
//! | To | Start at |
//! |---|---|
//! | define an event | [`Event`](macro@Event), [`Label`], and the built-in [`events`] |
//! | emit one | [`emit`], [`emit_with`], [`marker`] |
//! | let a test make a step fail, or stop a task | [`fallible`], [`emit_async`] |
//! | mark a stretch of work | [`region`], [`section`] |
//! | let a test hear a thread or task that you spawn | [`current_scope`] |
//! | act on events as they happen | [`listen`], [`Subscription`] |
//!
//! # Features
//!
//! - `off` compiles every emit away, in all crates of the program. Only a final binary should set it.
//!   Recording or listening under it panics.
//! - `serde` lets serde read [`events::Allocation`], and read and write [`events::FenceCause`].

// Lets the derive name this crate from inside it.
extern crate self as wakeline_core;

// Each module imports only from those above it.
mod error;
mod tuning;
mod util;

mod context;
mod event;
mod matcher;

mod buffer;
mod filter;

mod dispatch;

mod scope;

mod emit;
mod listen;

pub use context::origin::Origin;
pub use emit::region::{Region, region};
pub use emit::section::{Section, section};
pub use emit::single::{emit, emit_with, marker, next_event_id};
pub use emit::steerable::{emit_async, fallible};
pub use error::{Error, ErrorKind, Result};
pub use event::label::Label;
pub use event::set::{EventSet, Holds, Within};
pub use event::traits::{AnyEvent, Event, Field, Value};
pub use filter::{Filter, IntoFilter, discard};
pub use listen::listener::{FnListener, Listener, Listening, Subscription, listen, listen_all};
pub use matcher::partial::PartialMatcher;
pub use scope::{Scope, current_scope};
pub use wakeline_macros::{CoreEvent as Event, core_event_set as event_set};

/// The built-in events.
///
/// A `dev_id` is the `id()` of an execution space instance. An `event_id` ties an End to its Begin,
/// and a [`Wait`](events::Wait) to its [`Record`](events::Record).
pub mod events {
    pub use crate::event::built_in::*;
}

/// The matcher traits, which the output of `#[derive(Event)]` needs. `wakeline::matchers` has the rest.
pub mod matchers {
    pub use crate::matcher::basic::satisfies;
    pub use crate::matcher::convert::IntoMatcher;
    pub use crate::matcher::partial::PartialMatcher;
    pub use crate::matcher::traits::Matcher;
}

/// What the macros' output calls. No part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::event::fields::{DebugField, FieldProbe, OpaqueField, ScalarField};
    pub use crate::event::fields::{display_event, nested_value};
    pub use crate::matcher::basic::predicate;
    pub use crate::matcher::convert::Converted;
    pub use crate::matcher::probe::Probe;
    pub use crate::matcher::shape::{AnyOfType, WithField, shape, with_field};
}

/// What Wakeline's other crates build on. No part of the interface: they require this exact version.
#[doc(hidden)]
pub mod internal {
    pub use crate::buffer::aside::{AsideReason, SetAside, Slot, Source as AsideSource};
    pub use crate::buffer::collected::Collected;
    pub use crate::buffer::lanes::Clock;
    pub use crate::buffer::log::{Column, Entry, EventLog, LogBuilder};
    pub use crate::buffer::order::SharedLane;
    pub use crate::context::device_time::{DeviceClock, DeviceRun, DeviceSpan, DeviceStamp};
    pub use crate::context::origin::{HAS_CLOCK, Handle};
    pub use crate::context::strand::{KernelRun, SpanLink, Strand, ThreadPoint};
    pub use crate::context::thread_info::{Stray, ThreadInfo};
    pub use crate::dispatch::controller::{Controller, Emission, ErrorType, Fault, Stop};
    pub use crate::dispatch::current::this_thread;
    pub use crate::dispatch::observer::IDS_PER_SINK;
    pub use crate::dispatch::registry::{Tap, install_tap};
    pub use crate::dispatch::scope_state::SpanContext;
    pub use crate::dispatch::sink::{Interest, next_serial};
    pub use crate::dispatch::start_up::{IS_OFF, before_first_event, warn_if_set};
    pub use crate::emit::kernel_run::enter_kernel;
    pub use crate::emit::{operation::*, span};
    pub use crate::event::pair::PairEvent;
    pub use crate::event::path::*;
    pub use crate::event::print::{StableStyle, write_event};
    // The trait alone, for `wakeline` to export beside a derive that names `wakeline`.
    pub use crate::event::traits::Event as EventTrait;
    pub use crate::filter::{Decision, Includes, Rule};
    pub use crate::listen::collector::{Collector, CollectorOptions, Home};
    pub use crate::listen::registration::hear_all_threads;
    pub use crate::listen::steering::{SteeredThreads, Steering, unscoped_thread};
    pub use crate::matcher::convert::{AsMatcher, AsValue, Converted};
    pub use crate::matcher::probe::{Bindings, Difference, Explanation, Probe};
    pub use crate::scope::{LaunchScope, without_scope};
    pub use crate::util::clip::{clipped, one_line};
    pub use crate::util::exit::{add_exit_action, run_exit_actions};
    pub use crate::util::{growth, lock};
}
