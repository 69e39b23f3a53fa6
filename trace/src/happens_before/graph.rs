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
    pub(super) nodes: Vec<GraphNode>,
    /// The vertex of each node, by the number that events give the node.
    vertices: Map<u64, Vertex>,
    /// The positions of the graph's `GraphSubmit` events.
    pub(super) submits: Vec<usize>,
    /// How the graph's events contradict each other. Only events that were emitted by hand can.
    pub(super) defect: Option<String>,
}

#[derive(Debug, Clone)]
pub(super) struct GraphNode {
    pub number: u64,
    /// The position of the first event that names the node.
    pub position: usize,
    pub kind: NodeKind,
}

#[derive(Debug, Clone)]
pub(super) enum NodeKind {
    /// The root, or a node from before the recording.
    Start,
    Work(Label),
    Join,
}

impl RecordedGraph {
    /// The id that the graph's events have in their field `graph`.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub(super) fn vertex(&self, number: u64) -> Vertex {
        self.vertices[&number]
    }

    fn add(&mut self, node: GraphNode, predecessors: &[u64]) {
        let GraphNode { number, position, .. } = node;
        for &number in predecessors {
            if !self.vertices.contains_key(&number) {
                self.add(GraphNode { number, position, kind: NodeKind::Start }, &[]);
            }
        }
        let vertex = self.dag.add(predecessors.iter().map(|number| self.vertices[number]));
        self.nodes.push(node);
        let is_known = self.vertices.insert(number, vertex).is_some();
        if is_known || !self.submits.is_empty() {
            let earlier = if is_known { "named that node" } else { "submitted the graph" };
            self.defect.get_or_insert_with(|| {
                format!("event {position} adds node {number}, but an event has already {earlier}")
            });
        }
    }
}

/// Every graph that the recording mentions, by id.
pub(super) fn all(recording: &Trace) -> &Map<u64, RecordedGraph> {
    let graphs = recording.shared.graphs.get_or_init(|| Box::new(read(recording)));
    graphs.downcast_ref().expect("only this function fills the cache")
}

fn read(recording: &Trace) -> Map<u64, RecordedGraph> {
    fn graph(graphs: &mut Map<u64, RecordedGraph>, id: u64) -> &mut RecordedGraph {
        graphs.entry(id).or_insert_with(|| RecordedGraph { id, ..RecordedGraph::default() })
    }

    let mut graphs = Map::default();
    for (position, event) in recording.raw_events().enumerate() {
        let node = |number, kind| GraphNode { number, position, kind };
        if let Some(it) = event.downcast_ref::<GraphAddNode>() {
            let work = node(it.node, NodeKind::Work(it.name.clone()));
            graph(&mut graphs, it.graph).add(work, &[it.predecessor]);
        } else if let Some(it) = event.downcast_ref::<GraphAddJoin>() {
            graph(&mut graphs, it.graph).add(node(it.node, NodeKind::Join), &it.predecessors);
        } else if let Some(it) = event.downcast_ref::<GraphCreate>() {
            graph(&mut graphs, it.graph).add(node(it.root, NodeKind::Start), &[]);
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
            .map(|graph| {
                graph.defect.clone().map_or_else(|| Ok(graph.clone()), |it| Err(refuse(it)))
            })
            .collect()
    }
}
