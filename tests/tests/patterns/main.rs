//! The derive, traces, matchers and the assertion macros.

mod deadlines;
mod derive;
mod endless;
mod fields;
mod helpers;
mod invariants;
mod oracle;
mod reports;
mod scale;
mod sequences;
mod subjects;
mod support;
mod traces;
