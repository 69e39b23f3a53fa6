//! What the execution spaces share: views, launches, their order and events, timers and graphs.

// Each space uses some of this that the other does not.
#![cfg_attr(not(all(feature = "cpu", feature = "gpu")), allow(dead_code))]

mod backend;
mod backoff;
mod bound;
mod buffer;
mod claim;
mod copy;
mod domain;
mod effects;
mod fault;
mod fusion;
mod graph;
mod guard;
mod holders;
mod host_arguments;
mod instance;
mod launch;
mod layout;
mod layout_map;
mod order;
mod outputs;
mod overwrites;
mod space;
mod stall;
mod timer;
mod uses;
pub(crate) mod validity;
mod view;

// Which of these are used depends on the spaces that are built.
#[allow(unused_imports)]
pub(crate) use {
    backend::{Backend, Placement, Words, decode},
    backoff::Backoff,
    bound::{Arguments, Function, Operand, Parts},
    buffer::{HostWindow, Window},
    claim::InKernel,
    copy::{copying, filling},
    domain::Domain,
    fault::Fault,
    graph::{Description, Instantiated, Schedule, prepare_pass},
    holders::Access,
    host_arguments::{OnHost, Place},
    instance::{Instance, hand_over},
    launch::{Form, Launch, Typed},
    layout::Layout,
    layout_map::LayoutMap,
    order::{FenceOnDrop, fence, fence_events},
    outputs::Windows,
    public::*,
};

/// What the loom model replaces.
mod sync {
    pub use std::sync::Mutex;
    pub use std::sync::atomic::{AtomicU64, AtomicUsize};
    pub use std::thread::yield_now;

    #[derive(Default)]
    pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        #[inline(always)]
        pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
            read(self.0.get())
        }

        #[inline(always)]
        pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
            write(self.0.get())
        }
    }
}

pub(crate) mod public {
    pub use super::bound::Bound;
    pub use super::domain::Indices;
    pub use super::guard::{HostSlice, HostSliceMut};
    pub use super::outputs::Target;
    pub use super::prelude::*;
}

pub(crate) mod prelude {
    pub use super::bound::Kernel;
    pub use super::outputs::Scan::{self, Exclusive, Inclusive};
    pub use super::space::ExecutionSpace;
    pub use super::timer::Timer;
    pub use super::view::View;
}

fn invalid(message: std::fmt::Arguments<'_>) -> wakeline_core::Error {
    wakeline_core::Error::new(wakeline_core::ErrorKind::InvalidArgument, message)
}
