//! What `turnstile` is built on. The loom model puts its own types in place of these.

pub use std::sync::Mutex;
