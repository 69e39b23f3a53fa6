//! What is known of an event beside its value: its thread, the work that it belongs to, and its time.

pub mod device_time;
pub mod origin;
pub mod strand;
pub mod thread_info;
