//! The derive, traces, matchers and the assertion macros.

mod fields;
mod sequences;
mod subjects;
mod support;
