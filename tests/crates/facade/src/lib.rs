//! Re-exports Wakeline.
