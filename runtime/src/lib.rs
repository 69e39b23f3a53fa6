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
//! | define and record them | [`Event`](macro@Event), [`record`], [`Recorder`], [`events`] |
//! | assert on what waits for what | [`happens_before!`], [`concurrent!`] |
//! | time regions and kernels | [`profile`] |
#![cfg_attr(
    feature = "exec",
    doc = "| run kernels | [`kernel`], [`ExecutionSpace`], [`pipeline`], [`Timer`] |"
)]

// Lets the derives name this crate from inside it.
extern crate self as wakeline;

mod error;
mod event;

mod trace;

pub mod matchers;
mod matching;

pub mod events;

mod listen;

mod structure;

#[cfg(feature = "exec")]
pub mod kernel;

#[cfg(feature = "exec")]
mod exec;

#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

mod interop;
#[cfg(feature = "exec")]
pub mod pipeline;
mod profile;

mod testing;

#[cfg(feature = "cpu")]
pub use cpu::{Cpu, writing};
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "exec")]
pub use exec::public::*;
#[cfg(feature = "gpu")]
pub use gpu::{Gpu, GpuFeature};
#[cfg(any(feature = "files", feature = "tracing"))]
pub use interop::public::*;
pub use {event::public::*, matching::public::*, trace::public::*};
pub use {listen::public::*, profile::public::*, structure::public::*, testing::public::*};

/// Each thread calls this before it emits or listens.
fn before_first_event() {
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(interop::start_from_environment);
}

/// The macros, the built-in events, the spaces, views and reducers.
pub mod prelude {
    #[cfg(feature = "cpu")]
    pub use crate::cpu::{Cpu, writing};
    pub use crate::events::*;
    #[cfg(feature = "gpu")]
    pub use crate::gpu::Gpu;
    pub use crate::{concurrent, happens_before};
    #[cfg(feature = "exec")]
    pub use crate::{exec::prelude::*, kernel::prelude::*, pipeline::prelude::*};
    pub use crate::{listen::prelude::*, matching::prelude::*, profile::prelude::*};
}

/// What the macros' output calls. No part of the interface.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "files")]
    pub use crate::interop::files::Stream as TraceStream;
    pub use crate::{event::expansion::*, matching::expansion::*};
    pub use crate::{listen::expansion::*, testing::expansion::*};
}
