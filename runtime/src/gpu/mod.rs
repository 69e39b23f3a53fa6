//! The GPU space.
