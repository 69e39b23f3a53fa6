//! The events of graphs. Their nodes emit no Begin and End.
//!
//! No two graphs in a process share a `graph`. Nodes are numbered within theirs.

use wakeline_macros::CoreEvent as Event;

use crate::event::label::Label;

/// A graph is being built.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct GraphCreate {
    /// The id that its other events repeat.
    #[event(id)]
    pub graph: u64,
    /// The node that its first nodes follow. It does no work.
    pub root: u64,
    /// The instance that will run it.
    pub dev_id: u32,
}

/// A launch or a copy was added to a graph.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct GraphAddNode {
    /// The launch's label.
    pub name: Label,
    /// The id from [`GraphCreate`].
    #[event(id)]
    pub graph: u64,
    /// The node that it follows.
    pub predecessor: u64,
    /// Its own number.
    pub node: u64,
    /// The instance that will run it.
    pub dev_id: u32,
}

/// Branches of a graph were joined, by a node that does no work.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct GraphAddJoin {
    /// The id from [`GraphCreate`].
    #[event(id)]
    pub graph: u64,
    /// The last node of each branch, in the order of the branches.
    pub predecessors: Vec<u64>,
    /// Its own number.
    pub node: u64,
}

/// The program instantiated a graph, to submit it later.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct GraphInstantiate {
    /// The id from [`GraphCreate`].
    #[event(id)]
    pub graph: u64,
}

/// A graph is being launched. On a GPU it may run later.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct GraphSubmit {
    /// The id from [`GraphCreate`].
    #[event(id)]
    pub graph: u64,
    /// The instance that runs it.
    pub dev_id: u32,
}
