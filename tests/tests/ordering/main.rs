//! `happens_before!`, `concurrent!` and the export of graphs, on events that are emitted by hand.

mod export;
mod oracle;
mod refusals;
mod reports;
mod rules;
mod scale;
mod support;
