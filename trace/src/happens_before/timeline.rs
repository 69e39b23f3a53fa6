//! The order between the events of threads and the work of instances.
//!
//! A launch's Begin stands for its work, which is a vertex of the instance and not of the thread.
//! So work counts as running after its End until a fence or a Wait covers it, even on the CPU. A
//! test on the CPU thus finds a missing fence that would matter on a GPU.
//!
//! A submitted graph is one vertex here, so a replay costs the same however large the graph is.

use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::events::{GraphSubmit, HOST, Record, Wait};

use super::dag::{Dag, Vertex};
use crate::map::Map;
use crate::nesting::{Activity, Edge, Key};
use crate::trace::Trace;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Queue {
    Thread(u32),
    Instance(u32),
}

/// The event that made a vertex, and the queue that the vertex is in.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub position: usize,
    pub queue: Queue,
}

/// When launched work is taken to enter its instance's queue. It really does so somewhere between
/// its Begin and its End. The difference matters only to another thread, and each assertion assumes
/// the case that is worse for it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EnqueueAt {
    Begin,
    End,
}

#[derive(Default)]
pub(super) struct Timeline {
    pub dag: Dag,
    /// One for each vertex.
    pub points: Vec<Point>,
    /// One for each event, from the position `first` on.
    vertices: Vec<Vertex>,
    first: usize,
}

impl Timeline {
    pub fn of(recording: &Trace, positions: Range<usize>, enqueue_at: EnqueueAt) -> Self {
        let mut builder = TimelineBuilder::default();
        builder.timeline.first = positions.start;
        for position in positions {
            (builder.position, builder.thread) = (position, recording.host_thread(position));
            builder.launcher =
                recording.strand(position).and_then(|it| Some(it.kernel_run?.launcher));
            let vertex = builder.read(recording.event(position), enqueue_at);
            builder.timeline.vertices.push(vertex);
        }
        builder.timeline
    }

    /// The timeline with all the order that the program may have had. `concurrent!` must hold in
    /// this one too: a spawn, a join, a lock or a channel emits nothing, so two events of two
    /// threads would otherwise pass whatever the program did.
    ///
    /// All threads count as one, and a match that is emitted during a launch counts as coming from
    /// that work. A submitted graph has no End, so any later match may come from it.
    pub fn most_ordered(
        recording: &Trace,
        positions: Range<usize>,
        is_match: impl Fn(usize) -> bool,
    ) -> Self {
        let mut builder = TimelineBuilder::default();
        builder.timeline.first = positions.start;
        let mut graphs = Vec::new();
        for position in positions {
            builder.position = position;
            let event = recording.event(position);
            let mut vertex = builder.read(event, EnqueueAt::Begin);
            let queue = builder.timeline.points[vertex].queue;
            if event.is::<GraphSubmit>() {
                graphs.push(vertex);
            } else if matches!(queue, Queue::Thread(_)) && is_match(position) {
                let launches = std::mem::take(&mut builder.launches).into_values();
                for work in launches.map(|(_, _, work)| work).chain(graphs.drain(..)) {
                    vertex = builder.append(queue, Some(work));
                }
            }
            builder.timeline.vertices.push(vertex);
        }
        builder.timeline
    }

    /// The vertex that the event at `position` stands for.
    pub fn vertex(&self, position: usize) -> Vertex {
        self.vertices[position - self.first]
    }
}

#[derive(Default)]
struct TimelineBuilder {
    timeline: Timeline,
    position: usize,
    thread: u32,
    /// If a kernel's closure emitted the current event, the thread that launched the kernel.
    launcher: Option<u32>,
    /// The instance of each thread's latest launch from outside a closure.
    running: Map<u32, u32>,
    /// The last vertex of each queue.
    latest: Map<Queue, Vertex>,
    /// By thread and instance, launched work that other threads do not see in the queue yet.
    unqueued: Map<(u32, u32), Vertex>,
    /// The thread, the instance and the vertex of each launch that has not ended.
    launches: Map<Key, (u32, u32, Vertex)>,
    /// By event id, the vertex that each open fence waits for.
    fences: Map<u64, Option<Vertex>>,
    /// By event id, the vertex that a Wait for each Record waits for.
    records: Map<u64, Vertex>,
}

impl TimelineBuilder {
    /// Adds the vertices of one event, and returns the one that the event stands for.
    fn read(&mut self, event: &dyn AnyEvent, enqueue_at: EnqueueAt) -> Vertex {
        let mut awaited = None;
        match Edge::of(event) {
            Some(Edge::Begin(begin)) => match (begin.key.activity, begin.dev_id) {
                (Activity::Fence, Some(dev_id)) => {
                    // A closure cannot wait for the launch or the graph that runs it.
                    let own = self.launcher.and_then(|thread| self.running.get(&thread));
                    let last = if own == Some(&dev_id) { None } else { self.last_on(dev_id) };
                    self.fences.insert(begin.key.event_id, last);
                }
                (_, Some(dev_id)) => {
                    let work = self.launch(dev_id, enqueue_at);
                    self.launches.insert(begin.key, (self.thread, dev_id, work));
                    return work;
                }
                (_, None) => {}
            },
            Some(Edge::End(key)) if key.activity == Activity::Fence => {
                awaited = self.fences.remove(&key.event_id).flatten();
            }
            Some(Edge::End(key)) => {
                if let Some((thread, dev_id, work)) = self.launches.remove(&key)
                    && self.unqueued.get(&(thread, dev_id)) == Some(&work)
                {
                    self.enqueue(thread, dev_id);
                }
            }
            Some(Edge::Allocate(_) | Edge::Free(_)) => {}
            None => {
                if let Some(submit) = event.downcast_ref::<GraphSubmit>() {
                    return self.launch(submit.dev_id, EnqueueAt::Begin);
                } else if let Some(record) = event.downcast_ref() {
                    return self.record(record);
                } else if let Some(wait) = event.downcast_ref() {
                    awaited = self.wait(wait);
                }
            }
        }
        self.append(Queue::Thread(self.thread), awaited)
    }

    fn launch(&mut self, dev_id: u32, enqueue_at: EnqueueAt) -> Vertex {
        let after = [self.last_on(dev_id), self.latest.get(&Queue::Thread(self.thread)).copied()];
        let work = self.add(Queue::Instance(dev_id), after);
        self.unqueued.insert((self.thread, dev_id), work);
        if self.launcher.is_none() {
            self.running.insert(self.thread, dev_id);
        }
        if enqueue_at == EnqueueAt::Begin {
            self.enqueue(self.thread, dev_id);
        }
        work
    }

    fn record(&mut self, &Record { dev_id, event_id }: &Record) -> Vertex {
        let call = self.append(Queue::Thread(self.thread), None);
        let last = (dev_id != HOST).then(|| self.last_on(dev_id));
        let mark = last.map_or(call, |last| self.add(Queue::Instance(dev_id), [last, Some(call)]));
        self.records.insert(event_id, mark);
        call
    }

    /// Makes an instance wait. For a Wait by the host, returns the vertex that the thread waits
    /// for.
    fn wait(&mut self, &Wait { dev_id, event_id }: &Wait) -> Option<Vertex> {
        let mark = self.records.get(&event_id).copied();
        if dev_id == HOST {
            return mark;
        }
        self.enqueue(self.thread, dev_id);
        self.append(Queue::Instance(dev_id), mark);
        None
    }

    /// The end of an instance's queue, as this thread sees it.
    fn last_on(&mut self, dev_id: u32) -> Option<Vertex> {
        self.enqueue(self.thread, dev_id);
        self.latest.get(&Queue::Instance(dev_id)).copied()
    }

    fn enqueue(&mut self, thread: u32, dev_id: u32) {
        let Some(work) = self.unqueued.remove(&(thread, dev_id)) else { return };
        let queue = Queue::Instance(dev_id);
        let predecessors = self.timeline.dag.predecessors(work);
        if self.latest.get(&queue).is_none_or(|last| predecessors.contains(last)) {
            self.latest.insert(queue, work);
        } else {
            self.append(queue, Some(work));
        }
    }

    /// Adds a vertex at the end of a queue, which also comes after `awaited`.
    fn append(&mut self, queue: Queue, awaited: Option<Vertex>) -> Vertex {
        let last = self.latest.insert(queue, self.timeline.dag.len());
        self.add(queue, [last, awaited])
    }

    /// Adds a vertex. The first of `after` should be in the same queue, because the path in a
    /// report follows the first predecessor where it can.
    fn add(&mut self, queue: Queue, after: [Option<Vertex>; 2]) -> Vertex {
        self.timeline.points.push(Point { position: self.position, queue });
        self.timeline.dag.add(after.into_iter().flatten())
    }
}
