//! Launches with an order between them, planned once and submitted many times.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use wakeline_core::events::{
    GraphAddJoin, GraphAddNode, GraphCreate, GraphInstantiate, GraphSubmit,
};
use wakeline_core::internal::{
    EventLog, LogBuilder, enter_kernel, graph_submitted, is_timed, timed_pass,
};
use wakeline_core::{Error, Result, emit, emit_with};

use super::buffer::Buffer;
use super::claim::{RunningClosure, Touch};
use super::fusion::Fusion;
use super::launch::cannot_launch;
use super::{Access, Backend, Launch, Window, effects, order};

/// A graph under construction. Nodes are numbered as they are added.
pub(crate) struct Description<'a, E: Backend> {
    exec: E,
    id: u64,
    nodes: Vec<Node<'a, E>>,
}

struct Node<'a, E: Backend> {
    /// The root and joins have none.
    launch: Option<Box<Launch<'a, E>>>,
    /// A launch has one.
    predecessors: smallvec::SmallVec<[usize; 2]>,
    successors: usize,
    may_fuse: bool,
}

/// A graph's launches in the order in which they run.
pub(crate) struct Schedule<'a, E: Backend> {
    launches: Vec<Box<Launch<'a, E>>>,
    /// Stretches of `launches` that are fused.
    pub passes: Vec<Range<usize>>,
    /// Stretches of `passes` with no order between them. Each comes after the one before.
    pub waves: Vec<Range<usize>>,
}

/// A graph that is ready to submit.
pub(crate) struct Instantiated<'a, E: Backend> {
    exec: E,
    id: u64,
    /// The whole graph, or each wave if there is a closure, which may borrow other waves' views.
    parts: Vec<Part<'a, E>>,
    /// Those of all parts, if there are several.
    buffers: Buffers<E>,
    /// The Begin that each node would have as a direct launch. Made when a recording first needs it.
    begins: OnceLock<Arc<EventLog>>,
}

/// Waves that hold their views together.
struct Part<'a, E: Backend> {
    schedule: Schedule<'a, E>,
    /// The node of each launch in the schedule.
    nodes: Vec<usize>,
    buffers: Buffers<E>,
    /// Dropped when it is stale, and made again by the next submission.
    replay: Option<E::Replay>,
}

/// Each allocation and each view once, in the order of first use, with its strongest access.
struct Buffers<E: Backend> {
    allocations: Strongest<Buffer<E>>,
    /// For each allocation, the part that is claimed if all its views are that one part.
    parts: Vec<Option<super::Layout>>,
    views: Strongest<Window<E>>,
}

type Strongest<T> = Vec<(Arc<T>, Access)>;

impl<'a, E: Backend> Description<'a, E> {
    pub const ROOT: usize = 0;

    pub fn new(exec: E) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        emit(GraphCreate { graph: id, root: Self::ROOT as u64, dev_id: exec.instance().id });
        let mut description = Self { exec, id, nodes: Vec::new() };
        description.push(None, &[], false);
        description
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

    /// The launches before these nodes must not race with each other.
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
        self.nodes.push(Node { launch, predecessors: after.into(), successors: 0, may_fuse });
        self.nodes.len() - 1
    }

    /// Each pass as its wave and its nodes, which are consecutive.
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

    /// # Safety
    /// No two launches race unless one follows the other.
    pub unsafe fn instantiate(mut self, is_announced: bool) -> Result<Instantiated<'a, E>> {
        let mut by_wave = self.passes();
        by_wave.sort_by_key(|(wave, _)| *wave);
        let has_closure =
            self.nodes.iter().flat_map(|node| &node.launch).any(|it| it.program.is_none());
        let parts = by_wave.chunk_by(|a, b| a.0 == b.0 || !has_closure);
        let parts = parts.map(|passes| self.take_part(passes)).collect::<Result<Vec<_>>>()?;
        if is_announced {
            emit(GraphInstantiate { graph: self.id });
        }
        let several = parts.iter().filter(|_| parts.len() > 1);
        let buffers = Buffers::of(several.flat_map(|part| &part.schedule.launches));
        Ok(Instantiated { exec: self.exec, id: self.id, parts, buffers, begins: OnceLock::new() })
    }

    fn take_part(&mut self, by_wave: &[(usize, Range<usize>)]) -> Result<Part<'a, E>> {
        let nodes: Vec<_> = by_wave.iter().flat_map(|(_, nodes)| nodes.clone()).collect();
        let launches = nodes.iter().filter_map(|&node| self.nodes[node].launch.take()).collect();
        let passes = end_to_end(by_wave.iter().map(|(_, nodes)| nodes.len()));
        let waves = end_to_end(by_wave.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len));
        let schedule = Schedule { launches, passes, waves };
        let (replay, buffers) = (self.exec.record(&schedule)?, Buffers::of(&schedule.launches));
        Ok(Part { schedule, nodes, buffers, replay: Some(replay) })
    }
}

fn end_to_end(lens: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lens.scan(0, |end, len| Some(std::mem::replace(end, *end + len)..*end)).collect()
}

impl<'a, E: Backend> Schedule<'a, E> {
    pub fn launches(&self) -> Vec<&Launch<'a, E>> {
        self.launches.iter().map(|launch| &**launch).collect()
    }
}

impl<E: Backend> Buffers<E> {
    fn of<'l, 'a: 'l>(launches: impl IntoIterator<Item = &'l Box<Launch<'a, E>>>) -> Self {
        let views = strongest(launches.into_iter().flat_map(|launch| launch.windows()));
        let buffers = views.iter().map(|(view, access)| (&view.buffer, *access));
        let allocations = strongest(buffers);
        let mut parts = HashMap::<_, _, foldhash::fast::FixedState>::default();
        for (view, access) in &views {
            let (.., part) = view.touch(*access);
            let known = parts.entry(Arc::as_ptr(&view.buffer)).or_insert(part);
            *known = part.filter(|_| *known == part);
        }
        let part_of = |(buffer, _): &(_, _)| parts[&Arc::as_ptr(buffer)].copied();
        Self { parts: allocations.iter().map(part_of).collect(), allocations, views }
    }

    fn touches(&self) -> Vec<Touch<'_, E>> {
        let all = self.allocations.iter().zip(&self.parts);
        all.map(|((buffer, access), part)| (&**buffer, *access, part.as_ref())).collect()
    }

    fn views(&self) -> impl order::Views<'_, E> {
        self.views.iter().map(|(view, access)| (&**view, *access))
    }
}

fn strongest<'t, T: 't>(uses: impl IntoIterator<Item = (&'t Arc<T>, Access)>) -> Strongest<T> {
    let mut distinct = Strongest::new();
    let mut places = HashMap::<_, _, foldhash::fast::FixedState>::default();
    for (item, access) in uses {
        let at = *places.entry(Arc::as_ptr(item)).or_insert_with(|| {
            distinct.push((Arc::clone(item), access));
            distinct.len() - 1
        });
        distinct[at].1 = distinct[at].1.max(access);
    }
    distinct
}

/// The labels of fused launches, as one name.
pub(crate) fn pass_name<E: Backend>(fused: &[&Launch<'_, E>]) -> String {
    fused.iter().map(|launch| launch.label.as_str()).collect::<Vec<_>>().join(" + ")
}

/// Like `prepare`, with the launches' names in an error.
pub(crate) fn prepare_pass<E: Backend>(exec: &E, fused: &[&Launch<'_, E>]) -> Result<E::Prepared> {
    exec.prepare(fused).map_err(|cause| cannot_launch(&pass_name(fused), cause))
}

impl<'a, E: Backend> Instantiated<'a, E> {
    pub fn exec(&self) -> &E {
        &self.exec
    }

    /// Calls `change` for each launch. It may change words only, and says whether it did.
    pub fn change(&mut self, mut change: impl FnMut(&mut Launch<'a, E>) -> bool) {
        for Part { schedule, replay, .. } in &mut self.parts {
            if schedule.launches.iter_mut().fold(false, |any, launch| change(launch) | any) {
                *replay = None;
            }
        }
    }

    fn list_begins(&self) -> Arc<EventLog> {
        let mut begins = LogBuilder::default();
        for launch in self.parts.iter().flat_map(|part| &part.schedule.launches) {
            launch.push_begin(self.exec.instance().id, &mut begins);
        }
        Arc::new(begins.finish())
    }

    /// Enqueues the graph. Gives `answered` each node that reduces to a value for the host.
    pub fn submit(&mut self, mut answered: impl FnMut(usize, E::Answer)) -> Result<()> {
        let exec = &self.exec;
        for part in self.parts.iter_mut().filter(|part| part.replay.is_none()) {
            part.replay = Some(exec.record(&part.schedule)?);
        }

        let submit = || GraphSubmit { graph: self.id, dev_id: exec.instance().id };
        let begin = || graph_submitted(submit(), || self.begins.get_or_init(|| self.list_begins()));
        let refused = |cause: Error| cause.context("cannot submit the graph");
        // SAFETY: both calls below claim and order the part's views.
        let mut run = |part: &Part<'a, E>| unsafe { part.run(exec, &mut answered) };
        let launches = self.parts.iter().flat_map(|it| &it.schedule.launches).map(|it| &**it);
        if let [whole] = &self.parts[..] {
            let uses = (&whole.buffers.touches()[..], whole.buffers.views());
            let (touches, run) = (uses.0, || run(whole));
            let run = || effects::run(launches, touches, run);
            return order::enqueue(exec, uses, begin, refused, run);
        }
        // The waits, and the refusal of a view that is in use, still come before the first node.
        let uses = (&self.buffers.touches()[..], self.buffers.views());
        order::enqueue(exec, uses, begin, refused, || Ok(()))?;
        let _body = enter_kernel();
        // A failure spoils what all parts write. But each part applies its own effects when it runs,
        // or a closure could borrow invalid elements that only a later part overwrites.
        effects::run(launches, &[], || {
            self.parts.iter().try_for_each(|it| {
                let touches = &it.buffers.touches()[..];
                let launches = it.schedule.launches.iter().map(|it| &**it);
                let run = || effects::run(launches, touches, || run(it));
                order::with_claims(exec, (touches, it.buffers.views()), refused, run)
            })
        })
    }
}

impl<E: Backend> Part<'_, E> {
    /// # Safety
    /// Its views are claimed, and ordered after their use by other instances.
    unsafe fn run(&self, exec: &E, answered: &mut impl FnMut(usize, E::Answer)) -> Result<()> {
        let schedule = &self.schedule;
        let has_closure = E::IS_HOST && schedule.launches.iter().any(|it| it.program.is_none());
        let claimed = if has_closure { self.buffers.touches() } else { Vec::new() };
        let _closure = RunningClosure::under(&claimed);
        let mut answered = |pass: usize, answer| {
            answered(self.nodes[schedule.passes[pass].end - 1], answer);
        };
        let replay = self.replay.as_ref().expect("a submission records it first");
        if !is_timed() {
            // SAFETY: the views are claimed, the replay was recorded for this schedule, and its
            // waves hold only launches with no order between them, which `instantiate` requires not
            // to race.
            return unsafe { exec.replay(schedule, replay, &mut answered) };
        }

        let _listeners = super::InKernel::enter();
        let _body = schedule.launches.iter().any(|it| it.program.is_none()).then(enter_kernel);
        let time = |fused: &[&Launch<'_, E>]| {
            timed_pass(exec.clock(), &pass_name(fused), exec.instance().id)
        };
        // SAFETY: the views are claimed, and the replay was recorded for this schedule.
        unsafe { exec.replay_by_pass(schedule, replay, time, &mut answered) }
    }
}
