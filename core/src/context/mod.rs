//! What is known of an event beside its value: its thread, the work that it belongs to, and its time.
//!
//! A *fork* is a point at which a thread hands its scope to another thread or task. A *strand* is a stretch of one
//! thread's events with no fork and no change of scope.

pub mod device_time;
pub mod origin;
pub mod strand;
pub mod thread_info;
