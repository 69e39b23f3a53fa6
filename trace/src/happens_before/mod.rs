//! The order that a recording proves, and the graphs that it describes.
//!
//! `timeline` and `graph` read events into a `dag` each, `verdict` asks those about the matches of
//! two steps, and `report` explains a failure. `export` draws a graph.

mod assertions;
mod bodies;
mod dag;
mod export;
mod graph;
mod needs;
mod report;
mod timeline;
mod verdict;

use std::sync::OnceLock;

use crate::map::Map;
pub use graph::RecordedGraph;

/// What is read once from a recording, or a loop over its parts would take quadratic time.
#[derive(Default)]
struct Digest {
    graphs: OnceLock<Map<u64, graph::RecordedGraph>>,
    launches: OnceLock<Vec<[usize; 2]>>,
}
