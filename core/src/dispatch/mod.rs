//! Takes an event from the thread that emits it to the recorders and listeners that hear it.
//!
//! A *sink* is a registered recorder or listener. A thread's *scope* lists the sinks that hear that
//! thread, and the `registry` lists those that hear all threads. A *route* joins the two lists for one
//! thread. `current` caches that route until either list changes, so that an emit takes no lock.
//!
//! Three more parties can see an event. A *watch* sets it aside for a recording that does not hear its thread.
//! The *tap* keeps a test's last events for a crash report. An *observer* is a listener that the environment
//! starts, such as a trace file.
//!
//! A *controller* is a sink that *steers*: it can stop the emitting thread, or make the event fail.

pub mod calls;
pub mod controller;
pub mod current;
pub mod observer;
pub mod record;
pub mod registry;
pub mod route;
pub mod scope_state;
pub mod sink;
pub mod slot;
pub mod start_up;
pub mod steer;
pub mod thread_state;
pub mod watch;
