//! Tools keep one stack and one current kernel, and abort unless Ends mirror Begins.
//!
//! While one thread's kernel, copy or fence is open in the tool, the calls of other threads wait in
//! queues. No thread is blocked, since that kernel may be waiting for it.

use std::collections::{BTreeMap, VecDeque};

use wakeline_core::events::BeginDeepCopy;
use wakeline_core::internal::Handle;

use super::library::Library;
use crate::nesting::brackets::{Activity, Begin, Brackets, Key};

/// Past so many waiting calls, an open operation no longer keeps other threads out.
const MOST_WAITING: usize = 1 << 16;

struct Span {
    serial: u64,
    thread: u32,
    begin: Begin,
    copy: Option<Box<BeginDeepCopy>>,
    /// What the tool wrote at its Begin.
    tool_id: u64,
}

enum Call {
    Begin(Span),
    End { serial: u64 },
}

#[derive(Default)]
pub struct Nesting {
    /// The thread and the serial of each span that the program has open.
    open: Brackets<Handle>,
    serials: u64,
    /// By thread. None is empty.
    queues: BTreeMap<u32, VecDeque<Call>>,
    waiting: usize,
    /// What the tool has open.
    stack: Vec<Span>,
}

impl Nesting {
    pub fn begin(
        &mut self,
        library: &Library,
        thread: u32,
        begin: Begin,
        copy: Option<Box<BeginDeepCopy>>,
    ) {
        self.serials += 1;
        let serial = self.serials;
        if let Some((thread, serial)) =
            self.open.open(begin.key, (thread, serial), (thread, serial))
        {
            self.submit(library, thread, Call::End { serial });
        }
        self.submit(library, thread, Call::Begin(Span { serial, thread, begin, copy, tool_id: 0 }));
    }

    pub fn end(&mut self, library: &Library, thread: u32, key: Key) {
        if let Some((thread, serial)) = self.open.close(key, thread) {
            self.submit(library, thread, Call::End { serial });
        }
    }

    /// Makes the calls that wait, and ends all that is open.
    pub fn close_all(&mut self, library: &Library) {
        let open: Vec<_> = std::mem::take(&mut self.open).into_values().collect();
        for (thread, serial) in open.into_iter().rev() {
            self.submit(library, thread, Call::End { serial });
        }
    }

    fn submit(&mut self, library: &Library, thread: u32, call: Call) {
        self.queues.entry(thread).or_default().push_back(call);
        self.waiting += 1;
        while let Some(call) = self.next_call() {
            match call {
                Call::Begin(span) => self.push(library, span),
                Call::End { serial } => self.remove(library, serial),
            }
        }
    }

    fn next_call(&mut self) -> Option<Call> {
        let operation = self.stack.iter().rfind(|span| span.begin.key.activity != Activity::Region);
        let owner = operation.map(|span| span.thread).filter(|_| self.waiting <= MOST_WAITING);
        // Going on with the thread that is on top keeps its spans whole.
        let on_top = self.stack.last().map(|span| span.thread);
        let on_top = on_top.filter(|thread| self.queues.contains_key(thread));
        let thread = owner.or(on_top).or_else(|| self.queues.keys().next().copied())?;
        let queue = self.queues.get_mut(&thread)?;
        let call = queue.pop_front();
        if queue.is_empty() {
            self.queues.remove(&thread);
        }
        self.waiting -= 1;
        call
    }

    fn push(&mut self, library: &Library, mut span: Span) {
        span.tool_id = library.begin(&span.begin, span.copy.as_deref());
        self.stack.push(span);
    }

    /// The spans above the one that ends are ended first and begun again, so their time is kept.
    fn remove(&mut self, library: &Library, serial: u64) {
        let Some(at) = self.stack.iter().rposition(|span| span.serial == serial) else { return };
        let ended = self.stack.split_off(at);
        ended.iter().rev().for_each(|span| library.end(span.begin.key.activity, span.tool_id));
        ended.into_iter().skip(1).for_each(|span| self.push(library, span));
    }
}
