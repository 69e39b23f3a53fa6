//! Turns the Begins and Ends of many threads into one properly nested sequence of calls.
//!
//! A Kokkos tool keeps one stack of regions and one current kernel, and aborts unless each End
//! closes the latest Begin. So while one thread's kernel, copy or fence is open in the tool, the
//! calls of other threads are queued. Those threads are not blocked, since the open kernel may be
//! waiting for them.

use std::collections::{BTreeMap, VecDeque};

use wakeline_core::AnyEvent;
use wakeline_core::events::BeginDeepCopy;
use wakeline_core::internal::Handle;

use super::library::Library;
use crate::bridges::tuning::MAX_QUEUED_CALLS;
use crate::nesting::{Activity, Begin, Key, OpenPairs};

/// A region, kernel, copy or fence, from its Begin to its End.
struct Interval {
    serial: u64,
    thread: u32,
    begin: Begin,
    copy: Option<Box<BeginDeepCopy>>,
    /// The id that the tool returned for the Begin.
    tool_id: u64,
}

enum Call {
    Begin(Interval),
    End { serial: u64 },
}

#[derive(Default)]
pub struct CallOrder {
    /// The thread and the serial number of each interval that the program has open.
    open: OpenPairs<Handle>,
    last_serial: u64,
    /// The calls that have not been made yet, by thread. An empty queue is removed.
    queues: BTreeMap<u32, VecDeque<Call>>,
    queued: usize,
    /// The intervals that the tool has open, innermost last.
    stack: Vec<Interval>,
}

impl CallOrder {
    pub fn begin(&mut self, library: &Library, thread: u32, begin: Begin, event: &dyn AnyEvent) {
        let copy = event.downcast_ref::<BeginDeepCopy>().cloned().map(Box::new);
        self.last_serial += 1;
        let serial = self.last_serial;
        if let Some((thread, serial)) =
            self.open.open(begin.key, (thread, serial), (thread, serial))
        {
            self.submit(library, thread, Call::End { serial });
        }
        let interval = Interval { serial, thread, begin, copy, tool_id: 0 };
        self.submit(library, thread, Call::Begin(interval));
    }

    pub fn end(&mut self, library: &Library, thread: u32, key: Key) {
        if let Some((thread, serial)) = self.open.close(key, thread) {
            self.submit(library, thread, Call::End { serial });
        }
    }

    /// Ends every open interval, which also lets all queued calls through.
    pub fn close_all(&mut self, library: &Library) {
        let open: Vec<_> = std::mem::take(&mut self.open).into_values().collect();
        for (thread, serial) in open.into_iter().rev() {
            self.submit(library, thread, Call::End { serial });
        }
    }

    fn submit(&mut self, library: &Library, thread: u32, call: Call) {
        self.queues.entry(thread).or_default().push_back(call);
        self.queued += 1;
        while let Some(call) = self.next_call() {
            match call {
                Call::Begin(interval) => self.push(library, interval),
                Call::End { serial } => self.remove(library, serial),
            }
        }
    }

    fn next_call(&mut self) -> Option<Call> {
        let operation =
            self.stack.iter().rfind(|interval| interval.begin.key.activity != Activity::Region);
        let owner =
            operation.map(|interval| interval.thread).filter(|_| self.queued <= MAX_QUEUED_CALLS);
        // The thread of the innermost interval goes first, so that fewer intervals are interrupted.
        let on_top = self.stack.last().map(|interval| interval.thread);
        let on_top = on_top.filter(|thread| self.queues.contains_key(thread));
        let thread = owner.or(on_top).or_else(|| self.queues.keys().next().copied())?;
        let queue = self.queues.get_mut(&thread)?;
        let call = queue.pop_front();
        if queue.is_empty() {
            self.queues.remove(&thread);
        }
        self.queued -= 1;
        call
    }

    fn push(&mut self, library: &Library, mut interval: Interval) {
        interval.tool_id = library.begin(&interval.begin, interval.copy.as_deref());
        self.stack.push(interval);
    }

    /// Ends an interval. The tool can only end the innermost, so those inside this one are ended
    /// first and then begun again.
    fn remove(&mut self, library: &Library, serial: u64) {
        let Some(at) = self.stack.iter().rposition(|interval| interval.serial == serial) else {
            return;
        };
        let ended = self.stack.split_off(at);
        ended
            .iter()
            .rev()
            .for_each(|interval| library.end(interval.begin.key.activity, interval.tool_id));
        ended.into_iter().skip(1).for_each(|interval| self.push(library, interval));
    }
}
