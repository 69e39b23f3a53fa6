//! Rebuilds graphs from their events.

use wakeline_core::events::{GraphAddJoin, GraphAddNode, GraphCreate, GraphSubmit};
use wakeline_core::{Error, ErrorKind, Holds, Label, Result};

use super::dag::{Dag, Vertex};
use super::needs::Needs;
use crate::map::Map;
use crate::trace::Trace;

/// The nodes and edges of a graph, as its events describe it. See [`Trace::graphs`].
#[derive(Debug, Clone, Default)]
pub struct RecordedGraph {
    id: u64,
    pub(super) dag: Dag,
    /// One for each vertex.
    pub(super) nodes: Vec<Node>,
    vertices: Map<u64, Vertex>,
    /// Where its `GraphSubmit`s are in the recording.
    pub(super) submits: Vec<usize>,
    /// What is wrong with its events, which only those emitted by hand can be.
    pub(super) flaw: Option<String>,
}

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub number: u64,
    /// The event that first names it.
    pub position: usize,
    pub role: Role,
}

#[derive(Debug, Clone)]
pub(super) enum Role {
    /// The root, or a node from before the recording.
    Start,
    Work(Label),
    Join,
}

impl RecordedGraph {
    /// The `graph` of its events.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub(super) fn vertex(&self, number: u64) -> Vertex {
        self.vertices[&number]
    }

    fn add(&mut self, node: Node, predecessors: &[u64]) {
        let Node { number, position, .. } = node;
        for &number in predecessors {
            if !self.vertices.contains_key(&number) {
                self.add(Node { number, position, role: Role::Start }, &[]);
            }
        }
        let vertex = self.dag.add(predecessors.iter().map(|number| self.vertices[number]));
        self.nodes.push(node);
        let is_known = self.vertices.insert(number, vertex).is_some();
        if is_known || !self.submits.is_empty() {
            let earlier = if is_known { "named that node" } else { "submitted the graph" };
            self.flaw.get_or_insert_with(|| {
                format!("event {position} adds node {number}, but an event has already {earlier}")
            });
        }
    }
}

/// Every graph that the recording mentions, by id.
pub(super) fn all(recording: &Trace) -> &Map<u64, RecordedGraph> {
    let graphs = recording.notes.graphs.get_or_init(|| Box::new(read(recording)));
    graphs.downcast_ref().expect("only this function fills the cache")
}

fn read(recording: &Trace) -> Map<u64, RecordedGraph> {
    fn graph(graphs: &mut Map<u64, RecordedGraph>, id: u64) -> &mut RecordedGraph {
        graphs.entry(id).or_insert_with(|| RecordedGraph { id, ..RecordedGraph::default() })
    }

    let mut graphs = Map::default();
    for (position, event) in recording.stored().enumerate() {
        let node = |number, role| Node { number, position, role };
        if let Some(it) = event.downcast_ref::<GraphAddNode>() {
            let work = node(it.node, Role::Work(it.name.clone()));
            graph(&mut graphs, it.graph).add(work, &[it.predecessor]);
        } else if let Some(it) = event.downcast_ref::<GraphAddJoin>() {
            graph(&mut graphs, it.graph).add(node(it.node, Role::Join), &it.predecessors);
        } else if let Some(it) = event.downcast_ref::<GraphCreate>() {
            graph(&mut graphs, it.graph).add(node(it.root, Role::Start), &[]);
        } else if let Some(it) = event.downcast_ref::<GraphSubmit>() {
            graph(&mut graphs, it.graph).submits.push(position);
        }
    }
    graphs
}

/// The graph and the node that the event at `position` adds, if it adds one.
pub(super) fn node_at(recording: &Trace, position: usize) -> Option<(u64, u64)> {
    let work = recording.typed::<GraphAddNode>(position).map(|it| (it.graph, it.node));
    work.or_else(|| recording.typed::<GraphAddJoin>(position).map(|it| (it.graph, it.node)))
}

impl<S: Holds<GraphCreate> + ?Sized> Trace<S> {
    /// The graphs that are created in this trace, in that order, whether or not they ran.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let trace = record(|| {
    ///     emit(GraphCreate { graph: 7, root: 0, dev_id: 1 });
    ///     emit(GraphAddNode { name: "fill".into(), graph: 7, predecessor: 0, node: 1, dev_id: 1 });
    /// });
    /// let graphs = trace.graphs()?;
    /// assert!(graphs[0].to_dot().contains("n0 -> n1"));
    /// assert!(graphs[0].to_mermaid().contains("n1[\"fill\"]"));
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Mismatch`] if the trace is incomplete, if its recorder had a filter or left
    /// out nodes or joins, or if a graph's events contradict each other.
    pub fn graphs(&self) -> Result<Vec<RecordedGraph>> {
        let refuse =
            |why| Error::new(ErrorKind::Mismatch, format!("cannot list the graphs: {why}"));
        let recording = self.recording();
        if let Some(doubt) = Needs::Graphs.doubt(&recording) {
            return Err(refuse(doubt.to_string()));
        }
        let created = (0..self.len()).filter_map(|index| self.typed::<GraphCreate>(index));
        (created.map(|create| &all(&recording)[&create.graph]))
            .map(|graph| graph.flaw.clone().map_or_else(|| Ok(graph.clone()), |it| Err(refuse(it))))
            .collect()
    }
}
