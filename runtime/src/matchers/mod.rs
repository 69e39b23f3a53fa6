//! Field matchers.
