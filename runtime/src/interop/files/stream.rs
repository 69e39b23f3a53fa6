//! `WAKELINE_TRACE`: writes a process's events to a file as they happen.
//!
//! Emitters append lines to a buffer, and a thread hands it to the system. Nothing waits for that
//! thread: an emitter that finds the buffer too full writes it out itself.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, Once, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{env, mem, process};

use super::built_in::writer_for;
use super::encode::{Stamp, any_event, event_line, json, keyed_line};
use super::format::{DeviceLine, Footer, Header, since, this_process, wall_time};
use crate::event::AnyEvent;
use crate::events::{BeginParallelFor, EndParallelFor};
use crate::interop::{at_exit, warn};
use crate::listen::{
    DeviceSpan, Edge, FIRST_PASS_ID, Listener, Origin, SharedLane, Subscription, lock,
};
use crate::trace::saved::Process;

/// A crash or a kill loses the events of about this long.
const BETWEEN_WRITES: Duration = Duration::from_millis(20);
/// The thread is woken early for so many bytes.
const WORTH_WRITING: usize = 512 << 10;
const MOST_NEWEST: usize = 8 << 10;
const MOST_BUFFERED: usize = 4 << 20;

static STREAM: OnceLock<Option<Stream>> = OnceLock::new();

/// The file that `WAKELINE_TRACE` names. A failure is reported once, and ends the writing.
pub struct Stream {
    path: PathBuf,
    origin: Instant,
    /// A child of `fork` has a copy of this stream, and must leave the file alone.
    process_id: u32,
    is_open: AtomicBool,
    writer: OnceLock<Thread>,
    /// Locked before the other two.
    output: Mutex<Output>,
    /// The operations whose device times are not known yet. `None` once the device is closing.
    on_device: Mutex<Option<Vec<(u64, DeviceSpan)>>>,
    buffer: SharedLane<Buffer>,
}

struct Output {
    file: Option<File>,
    spare: Vec<u8>,
}

#[derive(Default)]
struct Buffer {
    lines: Vec<u8>,
    /// The lines after those. They are put together here, where the emitter's cache has the memory.
    newest: Vec<u8>,
    events: u64,
}

pub fn start_from_environment() {
    if let Some(stream) = Stream::start(false) {
        mem::forget(Subscription::new(Feed(stream)).timing(|_| true).process_wide().start());
    }
}

struct Feed(&'static Stream);

impl Listener for Feed {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        let begun = event.downcast_ref().map(|begin: &BeginParallelFor| begin.event_id);
        let event_id = begun.or(event.downcast_ref().map(|end: &EndParallelFor| end.event_id));
        // Far from the first such id, one was not drawn but chosen by the program.
        let is_hidden = event_id.is_some_and(|id| id.wrapping_sub(FIRST_PASS_ID) < 1 << 62);
        self.0.write_at(event, None, origin.thread(), origin.time(), is_hidden);
        if let Some(span) = origin.device_span()
            && let Some(event_id) = Edge::of(event).and_then(|edge| edge.ended_id())
        {
            self.0.await_device(event_id, span);
        }
    }
}

impl Stream {
    /// The process's stream, which the first call opens. `None` if it has none.
    pub fn start(is_kokkos: bool) -> Option<&'static Self> {
        extern "C" fn finish() {
            Stream::get().iter().for_each(|stream| stream.finish());
        }

        let stream = STREAM.get_or_init(|| Self::open(this_process(is_kokkos))).as_ref()?;
        stream.writer.get_or_init(|| {
            at_exit(finish);
            let writer = thread::Builder::new().name("wakeline-trace".into());
            // Without the thread, lines are still written when the buffer is full and at exit.
            let started = writer.spawn(|| stream.serve());
            started.map_or_else(|_| thread::current(), |handle| handle.thread().clone())
        });
        Some(stream)
    }

    /// The process's stream, if it has been started.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        STREAM.get()?.as_ref()
    }

    fn open(process: Process) -> Option<Self> {
        let pattern = env::var_os("WAKELINE_TRACE").filter(|pattern| !pattern.is_empty())?;
        let (path, process_id, origin) = (expand(&pattern, &process), process.id, Instant::now());
        let file = create(&path, &Header::new(process, wall_time(origin)));
        let file = file.inspect_err(|error| report(&path, error, "no trace is written")).ok()?;
        Some(Self {
            path,
            origin,
            process_id,
            is_open: true.into(),
            writer: OnceLock::new(),
            output: Mutex::new(Output { file: Some(file), spare: Vec::new() }),
            on_device: Mutex::new(Some(Vec::new())),
            buffer: SharedLane::default(),
        })
    }

    /// Adds an event that `thread` emits now. `name` takes the place of a built-in event's own, which
    /// spares the caller a `Label`.
    #[inline(always)]
    pub fn write(&self, event: &dyn AnyEvent, name: Option<&str>, thread: u32) {
        self.write_at(event, name, thread, Instant::now(), false);
    }

    #[inline(always)]
    fn write_at(
        &self,
        event: &dyn AnyEvent,
        name: Option<&str>,
        thread: u32,
        time: Instant,
        is_hidden: bool,
    ) {
        if !self.is_open.load(Relaxed) {
            return;
        }
        let stamp = Stamp { time: Some(since(self.origin, time)), thread, is_hidden };
        let events = u64::from(!is_hidden);
        if let Some(writer) = writer_for(event) {
            return self
                .append(events, |lines| event_line(stamp, |out| writer(event, name, out), lines));
        }
        // The user's `Debug` may panic or take locks, so it runs outside ours.
        let mut line = Vec::with_capacity(256);
        event_line(stamp, |out| any_event(event, out), &mut line);
        self.append(events, |lines| lines.extend_from_slice(&line));
    }

    #[inline(always)]
    fn append(&self, events: u64, write: impl FnOnce(&mut Vec<u8>)) {
        let (before, after) = self.buffer.with(|buffer| {
            let before = buffer.lines.len();
            write(&mut buffer.newest);
            if buffer.newest.len() >= MOST_NEWEST {
                buffer.lines.append(&mut buffer.newest);
            }
            buffer.events += events;
            (before, buffer.lines.len())
        });
        if after >= MOST_BUFFERED {
            self.flush(false);
        } else if before < WORTH_WRITING && after >= WORTH_WRITING {
            self.writer.get().iter().for_each(|writer| writer.unpark());
        }
    }

    fn await_device(&self, event_id: u64, span: &DeviceSpan) {
        /// The device has its own exit handler, after which it answers no more. This one is younger,
        /// and so runs first.
        extern "C" fn settle() {
            if let Some(stream) = Stream::get().filter(|stream| stream.is_ours()) {
                let _no_flush = lock(&stream.output);
                let spans = lock(&stream.on_device).take();
                stream.write_device_runs(spans.unwrap_or_default());
            }
        }

        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| at_exit(settle));
        if self.is_open.load(Relaxed)
            && let Some(spans) = &mut *lock(&self.on_device)
        {
            spans.push((event_id, span.clone()));
        }
    }

    /// Takes the spans that the device has finished. Launches do not wait while it is asked.
    fn finished_spans(&self) -> Vec<(u64, DeviceSpan)> {
        let spans = lock(&self.on_device).as_mut().map(mem::take).unwrap_or_default();
        let (finished, running): (_, Vec<_>) =
            spans.into_iter().partition(|(_, span)| span.stop.is_ready());
        if let Some(spans) = &mut *lock(&self.on_device) {
            spans.extend(running);
        }
        finished
    }

    fn write_device_runs(&self, spans: Vec<(u64, DeviceSpan)>) {
        let mut lines = Vec::new();
        for (event_id, span) in spans {
            // A device that fails tells the program. The trace keeps the time of the launch.
            if let Ok(run) = span.resolve() {
                keyed_line("device", &DeviceLine::new(event_id, run, self.origin), &mut lines);
            }
        }
        self.buffer.with(|buffer| buffer.newest.append(&mut lines));
    }

    fn serve(&self) {
        while self.is_open.load(Relaxed) {
            thread::park_timeout(BETWEEN_WRITES);
            self.flush(false);
        }
    }

    /// Ends the trace. Later events are left out.
    pub fn finish(&self) {
        self.flush(true);
    }

    fn is_ours(&self) -> bool {
        process::id() == self.process_id
    }

    fn flush(&self, is_last: bool) {
        if !self.is_ours() {
            return self.is_open.store(false, Relaxed);
        }
        let Output { file: slot, spare } = &mut *lock(&self.output);
        let Some(file) = slot else { return };
        self.write_device_runs(self.finished_spans());
        let events = self.buffer.with(|buffer| {
            buffer.lines.append(&mut buffer.newest);
            mem::swap(&mut buffer.lines, spare);
            buffer.events
        });
        if is_last {
            keyed_line("end", &Footer { events, unscoped: 0 }, spare);
        }
        let written = file.write_all(spare);
        spare.clear();
        if is_last || written.is_err() {
            self.is_open.store(false, Relaxed);
            *slot = None;
        }
        if let Err(error) = written {
            report(&self.path, error, "the trace is cut short");
        }
    }
}

fn report(path: &Path, error: impl Display, outcome: &str) {
    warn(format_args!("cannot write to {path:?}, which WAKELINE_TRACE names: {error}; {outcome}"));
}

fn create(path: &Path, header: &Header) -> io::Result<File> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    // A pipe or a terminal has nothing to protect or to empty.
    if file.metadata()?.is_file() {
        // Some cluster file systems have no locks, which is no reason to give up.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other(
                "another process writes to it, so put %p or %r in the path",
            ));
        }
        // Closing a file that was emptied makes ext4 start to write it out, which takes time.
        if file.metadata()?.len() > 0 {
            file.set_len(0)?;
        }
    }
    let mut line = Vec::new();
    json(header, &mut line);
    line.push(b'\n');
    file.write_all(&line)?;
    Ok(file)
}

/// Puts the process id for `%p`, the rank for `%r` and a percent sign for `%%`.
fn expand(pattern: &OsStr, process: &Process) -> PathBuf {
    let (mut path, mut rest) = (Vec::new(), pattern.as_encoded_bytes());
    loop {
        let (bytes, after) = match rest {
            [b'%', b'p', after @ ..] => (process.id.to_string().into_bytes(), after),
            [b'%', b'r', after @ ..] => (process.rank.unwrap_or(0).to_string().into_bytes(), after),
            [b'%', b'%', after @ ..] => (vec![b'%'], after),
            [byte, after @ ..] => (vec![*byte], after),
            // SAFETY: only ASCII text was taken out of the encoded bytes, and only ASCII put in.
            [] => return unsafe { OsString::from_encoded_bytes_unchecked(path) }.into(),
        };
        path.extend(bytes);
        rest = after;
    }
}
