//! The order that a recording proves, and the graphs that it describes.
//!
//! One event *happens before* another if the program forces that order on every run. The events
//! become the vertices of a directed acyclic graph, and the question becomes whether a path exists.
//!
//! | Term | Meaning |
//! |---|---|
//! | instance | an execution space instance, which runs its work in order. Its events carry its `dev_id` |
//! | queue | a thread or an instance: anything whose vertices are ordered among themselves |
//! | graph | a task graph of the recorded program. It has *nodes*, and each run of it is a *submission* |
//! | timeline | the order between the events of all threads and the work of all instances |
//! | side | the matches of one of the assertion's two steps |
//!
//! `timeline` and `graph` each read events into a `dag`. `verdict` asks those about the two sides,
//! `chance` refuses an order that only the scheduler made, and `report` explains a failure.
//! `export` draws a graph.

mod assertions;
mod chance;
mod dag;
mod export;
mod graph;
mod needs;
mod report;
mod timeline;
mod verdict;

pub use graph::RecordedGraph;
