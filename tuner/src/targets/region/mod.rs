//! Tunes a region of a source file.
//!
//! The `builder` compiles each configuration and links it with the `driver`, which times it. The
//! `reference` is the answer that each must match within a `tolerance`. `target` ties these
//! together.
//!
//! Each configuration is an executable that runs in a child process, so that a crash or a hang
//! costs only that configuration. It is not a shared library, because a normal link by the user's
//! compiler gives the same symbol versions and offload images as the real program has. A library
//! linked without its dependencies would build about 20 ms sooner, but would bind to unversioned
//! symbols.

mod builder;
mod driver;
mod machine;
mod reference;
mod scratch;
mod settings;
mod target;
mod tolerance;

pub use settings::RegionSettings;
pub use target::RegionTarget;
