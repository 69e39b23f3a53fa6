//! The order between the events of threads and the work of instances.
//!
//! A submitted graph is one vertex here, so a replay costs the same however large the graph is.

use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::events::{GraphSubmit, HOST, Record, Wait};

use super::dag::{Dag, Vertex};
use crate::map::Map;
use crate::nesting::brackets::{Activity, Edge, Key};
use crate::trace::Trace;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Thread(u32),
    Instance(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub position: usize,
    pub place: Place,
}

/// Work joins its instance's queue somewhere between its Begin and its End. Only another thread can
/// tell where, so each assertion assumes what is worse for it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Queued {
    AtBegin,
    AtEnd,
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
    pub fn of(recording: &Trace, positions: Range<usize>, queued: Queued) -> Self {
        let mut reader = Reader::default();
        reader.timeline.first = positions.start;
        for position in positions {
            (reader.position, reader.thread) = (position, recording.host_thread(position));
            reader.launcher =
                recording.strand(position).and_then(|it| Some(it.kernel_run?.launcher));
            let vertex = reader.read(recording.event(position), queued);
            reader.timeline.vertices.push(vertex);
        }
        reader.timeline
    }

    /// All the order that there can have been, given that a spawn, a join, a lock or a channel
    /// emits nothing: the threads count as one, and a match that is emitted during a launch counts
    /// as coming from that work. A submitted graph has no End, so any later match may come from it.
    pub fn strictest(
        recording: &Trace,
        positions: Range<usize>,
        is_match: impl Fn(usize) -> bool,
    ) -> Self {
        let mut reader = Reader::default();
        reader.timeline.first = positions.start;
        let mut graphs = Vec::new();
        for position in positions {
            reader.position = position;
            let event = recording.event(position);
            let mut vertex = reader.read(event, Queued::AtBegin);
            let place = reader.timeline.points[vertex].place;
            if event.is::<GraphSubmit>() {
                graphs.push(vertex);
            } else if matches!(place, Place::Thread(_)) && is_match(position) {
                let launches = std::mem::take(&mut reader.launches).into_values();
                for work in launches.map(|(_, _, work)| work).chain(graphs.drain(..)) {
                    vertex = reader.append(place, Some(work));
                }
            }
            reader.timeline.vertices.push(vertex);
        }
        reader.timeline
    }

    /// What the event at `position` stands for.
    pub fn vertex(&self, position: usize) -> Vertex {
        self.vertices[position - self.first]
    }
}

#[derive(Default)]
struct Reader {
    timeline: Timeline,
    position: usize,
    thread: u32,
    /// The thread that launched the closure, if one emitted the event.
    launcher: Option<u32>,
    /// The instance of each thread's latest launch from outside a closure.
    running: Map<u32, u32>,
    /// What comes before all that happens next in a place.
    latest: Map<Place, Vertex>,
    /// Work that other threads cannot count on yet, by thread and instance.
    unqueued: Map<(u32, u32), Vertex>,
    /// The thread, the instance and the vertex of each launch that has not ended.
    launches: Map<Key, (u32, u32, Vertex)>,
    /// What each open fence waits for.
    fences: Map<u64, Option<Vertex>>,
    records: Map<u64, Vertex>,
}

impl Reader {
    fn read(&mut self, event: &dyn AnyEvent, queued: Queued) -> Vertex {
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
                    let work = self.launch(dev_id, queued);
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
                    return self.launch(submit.dev_id, Queued::AtBegin);
                } else if let Some(record) = event.downcast_ref() {
                    return self.record(record);
                } else if let Some(wait) = event.downcast_ref() {
                    awaited = self.wait(wait);
                }
            }
        }
        self.append(Place::Thread(self.thread), awaited)
    }

    fn launch(&mut self, dev_id: u32, queued: Queued) -> Vertex {
        let after = [self.last_on(dev_id), self.latest.get(&Place::Thread(self.thread)).copied()];
        let work = self.add(Place::Instance(dev_id), after);
        self.unqueued.insert((self.thread, dev_id), work);
        if self.launcher.is_none() {
            self.running.insert(self.thread, dev_id);
        }
        if queued == Queued::AtBegin {
            self.enqueue(self.thread, dev_id);
        }
        work
    }

    fn record(&mut self, &Record { dev_id, event_id }: &Record) -> Vertex {
        let call = self.append(Place::Thread(self.thread), None);
        let mark = if dev_id == HOST {
            call
        } else {
            let last = self.last_on(dev_id);
            self.add(Place::Instance(dev_id), [last, Some(call)])
        };
        self.records.insert(event_id, mark);
        call
    }

    /// Returns what the thread itself waits for.
    fn wait(&mut self, &Wait { dev_id, event_id }: &Wait) -> Option<Vertex> {
        let mark = self.records.get(&event_id).copied();
        if dev_id == HOST {
            return mark;
        }
        self.enqueue(self.thread, dev_id);
        self.append(Place::Instance(dev_id), mark);
        None
    }

    /// The end of an instance's queue, as this thread sees it.
    fn last_on(&mut self, dev_id: u32) -> Option<Vertex> {
        self.enqueue(self.thread, dev_id);
        self.latest.get(&Place::Instance(dev_id)).copied()
    }

    fn enqueue(&mut self, thread: u32, dev_id: u32) {
        let Some(work) = self.unqueued.remove(&(thread, dev_id)) else { return };
        let place = Place::Instance(dev_id);
        if self.latest.get(&place).is_none_or(|last| self.timeline.dag.before(work).contains(last))
        {
            self.latest.insert(place, work);
        } else {
            self.append(place, Some(work));
        }
    }

    fn append(&mut self, place: Place, awaited: Option<Vertex>) -> Vertex {
        let last = self.latest.insert(place, self.timeline.dag.len());
        self.add(place, [last, awaited])
    }

    /// A path in a report follows the first of `after` if it can, so that one is in the same place.
    fn add(&mut self, place: Place, after: [Option<Vertex>; 2]) -> Vertex {
        self.timeline.points.push(Point { position: self.position, place });
        self.timeline.dag.add(after.into_iter().flatten())
    }
}
