//! Collects a graph's nodes, and plans its passes and waves.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use wakeline_core::events::{GraphAddJoin, GraphAddNode, GraphCreate, GraphInstantiate};
use wakeline_core::{Result, emit, emit_with};

use super::fusion::Fusion;
use super::instantiated::{InstantiatedGraph, Segment};
use super::schedule::{GraphBackend, Schedule};
use super::view_set::ViewSet;
use crate::launch::Launch;

/// A graph under construction. Nodes are numbered as they are added.
pub(crate) struct GraphBuilder<'a, E: GraphBackend> {
    exec: E,
    id: u64,
    nodes: Vec<GraphNode<'a, E>>,
}

struct GraphNode<'a, E: GraphBackend> {
    /// `None` for the root and for a join.
    launch: Option<Box<Launch<'a, E>>>,
    /// A launch has exactly one predecessor.
    predecessors: smallvec::SmallVec<[usize; 2]>,
    successors: usize,
    may_fuse: bool,
}

impl<'a, E: GraphBackend> GraphBuilder<'a, E> {
    pub const ROOT: usize = 0;

    pub fn new(exec: E) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        emit(GraphCreate { graph: id, root: Self::ROOT as u64, dev_id: exec.instance().id });
        let mut builder = Self { exec, id, nodes: Vec::new() };
        builder.push(None, &[], false);
        builder
    }

    pub fn add(
        &mut self,
        predecessor: usize,
        launch: Box<Launch<'a, E>>,
        may_fuse: bool,
    ) -> Result<usize> {
        launch.check()?;
        emit_with(|| GraphAddNode {
            name: launch.label.clone(),
            graph: self.id,
            predecessor: predecessor as u64,
            node: self.nodes.len() as u64,
            dev_id: self.exec.instance().id,
        });
        Ok(self.push(Some(launch), &[predecessor], may_fuse))
    }

    /// Adds a node that comes after all of `predecessors`. Their launches must not race with each
    /// other.
    pub fn join(&mut self, predecessors: &[usize]) -> usize {
        emit_with(|| GraphAddJoin {
            graph: self.id,
            predecessors: predecessors.iter().map(|&node| node as u64).collect(),
            node: self.nodes.len() as u64,
        });
        self.push(None, predecessors, false)
    }

    fn push(
        &mut self,
        launch: Option<Box<Launch<'a, E>>>,
        after: &[usize],
        may_fuse: bool,
    ) -> usize {
        after.iter().for_each(|&node| self.nodes[node].successors += 1);
        self.nodes.push(GraphNode { launch, predecessors: after.into(), successors: 0, may_fuse });
        self.nodes.len() - 1
    }

    /// The passes, each as the number of its wave and the range of its nodes.
    fn passes(&self) -> Vec<(usize, Range<usize>)> {
        let (mut passes, mut waves) = (Vec::<(usize, Range<usize>)>::new(), Vec::<usize>::new());
        let mut fusion: Option<Fusion<'_, 'a, E>> = None;
        for (at, node) in self.nodes.iter().enumerate() {
            let after = node.predecessors.iter().map(|&it| waves[it]).max().unwrap_or(0);
            let Some(launch) = &node.launch else {
                fusion = None;
                waves.push(after);
                continue;
            };
            let previous = &self.nodes[at - 1];
            let is_chained = node.predecessors[0] == at - 1 && previous.successors == 1;
            let open = fusion.as_mut().filter(|_| is_chained && node.may_fuse && previous.may_fuse);
            if open.is_some_and(|fusion| fusion.admit(&self.exec, launch)) {
                passes.last_mut().expect("a fusion has a pass").1.end += 1;
                waves.push(after);
            } else {
                fusion = Some(Fusion::starting_with(launch));
                passes.push((after + 1, at..at + 1));
                waves.push(after + 1);
            }
        }
        passes
    }

    /// Plans and records the graph. `is_announced` says whether to emit `GraphInstantiate`.
    ///
    /// # Safety
    /// Any two launches that would race are ordered by the graph's edges.
    pub unsafe fn instantiate(mut self, is_announced: bool) -> Result<InstantiatedGraph<'a, E>> {
        let mut by_wave = self.passes();
        by_wave.sort_by_key(|(wave, _)| *wave);
        let has_closure = self.nodes.iter().flat_map(|node| &node.launch).any(|it| it.is_closure());
        let segments = by_wave.chunk_by(|a, b| a.0 == b.0 || !has_closure);
        let segments =
            segments.map(|passes| self.take_segment(passes)).collect::<Result<Vec<_>>>()?;
        if is_announced {
            emit(GraphInstantiate { graph: self.id });
        }
        let several = segments.iter().filter(|_| segments.len() > 1);
        let view_set = ViewSet::of(several.flat_map(|segment| &segment.schedule.launches));
        Ok(InstantiatedGraph {
            exec: self.exec,
            id: self.id,
            segments,
            view_set,
            begins: OnceLock::new(),
        })
    }

    fn take_segment(&mut self, by_wave: &[(usize, Range<usize>)]) -> Result<Segment<'a, E>> {
        let nodes: Vec<_> = by_wave.iter().flat_map(|(_, nodes)| nodes.clone()).collect();
        let launches = nodes.iter().filter_map(|&node| self.nodes[node].launch.take()).collect();
        let passes = end_to_end(by_wave.iter().map(|(_, nodes)| nodes.len()));
        let waves = end_to_end(by_wave.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len));
        let schedule = Schedule { launches, passes, waves };
        let (replay, view_set) = (self.exec.record(&schedule)?, ViewSet::of(&schedule.launches));
        Ok(Segment { schedule, nodes, view_set, replay: Some(replay) })
    }
}

fn end_to_end(lens: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lens.scan(0, |end, len| Some(std::mem::replace(end, *end + len)..*end)).collect()
}
