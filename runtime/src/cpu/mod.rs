//! The CPU space.
