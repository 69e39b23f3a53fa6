//! The order that a recording proves, and the graphs that it describes.
//!
//! `timeline` and `graph` read events into a `dag` each, `verdict` asks those about the matches of
//! two steps, and `report` explains a failure. `export` draws a graph.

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
