//! `WAKELINE_TRACE`: writes a process's events to a file as they happen.
//!
//! An event is in the file when its `emit` returns. A thread makes room ahead of the emitters, and
//! adds the device's times as they become known.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};
use std::sync::{Mutex, Once, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{env, mem};

use serde::Deserialize;

use super::built_in::writer_for;
use super::encode::{Stamp, any_event, event_line, keyed_line};
use super::format::{DeviceLine, Footer, Header, since, this_process, wall_time};
use super::json::json;
use super::output::{Output, Reserve};
use crate::event::AnyEvent;
use crate::events::{BeginParallelFor, EndParallelFor};
use crate::interop::{at_exit, warn};
use crate::listen::{
    DeviceSpan, Edge, FIRST_PASS_ID, Listener, Origin, SharedLane, Subscription, lock,
};
use crate::trace::saved::Process;
use crate::trace::strand::Strand;

/// How often the device is asked for its times.
const BETWEEN_POLLS: Duration = Duration::from_millis(20);

static STREAM: OnceLock<Option<Stream>> = OnceLock::new();

thread_local! {
    /// A signal handler may call `exit` while its thread holds the writer. The trace then stays cut.
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
}

/// The file that `WAKELINE_TRACE` names. A failure is reported once, and ends the writing.
pub struct Stream {
    path: PathBuf,
    origin: Instant,
    is_open: AtomicBool,
    /// Set in a child of `fork`, until it has said that its events are lost.
    owes_warning: AtomicBool,
    helper: OnceLock<Thread>,
    reserve: Reserve,
    /// Held while the device is asked, and locked before the other two.
    polling: Mutex<()>,
    /// The operations whose device times are not known yet. `None` once the device is closing.
    on_device: Mutex<Option<Vec<(u64, DeviceSpan)>>>,
    writer: SharedLane<Writer>,
}

#[derive(Default)]
struct Writer {
    /// `None` once the trace has ended.
    output: Option<Output>,
    line: Vec<u8>,
    events: u64,
}

/// The value of `WAKELINE_TRACE`, if it asks for a trace.
pub fn wanted_path() -> Option<OsString> {
    env::var_os("WAKELINE_TRACE").filter(|pattern| !pattern.is_empty())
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
        self.0.write_at(
            event,
            None,
            (origin.thread(), Some(origin.strand())),
            origin.time(),
            is_hidden,
        );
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

        /// A child of `fork` shares the file, and must leave it alone.
        #[cfg(unix)]
        extern "C" fn disown() {
            if let Some(stream) = Stream::get().filter(|it| it.is_open.swap(false, Relaxed)) {
                stream.owes_warning.store(true, Relaxed);
            }
        }

        let stream = STREAM.get_or_init(|| Self::open(is_kokkos)).as_ref()?;
        stream.helper.get_or_init(|| {
            at_exit(finish);
            #[cfg(unix)]
            // SAFETY: the handler only writes to atomics.
            unsafe {
                libc::pthread_atfork(None, None, Some(disown))
            };
            let helper = thread::Builder::new().name("wakeline-trace".into());
            // Without the thread, emitters make their own room, and device times come at exit.
            let started = helper.spawn(|| stream.serve());
            started.map_or_else(|_| thread::current(), |handle| handle.thread().clone())
        });
        Some(stream)
    }

    /// The process's stream, if it has been started.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        STREAM.get()?.as_ref()
    }

    fn open(is_kokkos: bool) -> Option<Self> {
        let (pattern, process) = (wanted_path()?, this_process(is_kokkos));
        let (path, origin, mut line) = (expand(&pattern, &process), Instant::now(), Vec::new());
        let stranger = writer_of(&path).filter(|old| !is_earlier_run(old, &process));
        json(&Header::new(process, wall_time(origin)), &mut line);
        line.push(b'\n');
        let output = Output::create(&path).and_then(|mut it| it.append(&line).map(|_| it));
        let output =
            output.inspect_err(|error| report(&path, error, "no trace is written")).ok()?;
        if let (Some(Process { name, id, .. }), Output::Mapped { .. }) = (stranger, &output) {
            warn(format_args!(
                "the trace of {name:?}, process {id}, in {path:?} is replaced; \
                 to keep one for each process, put %p in WAKELINE_TRACE"
            ));
        }
        let (reserve, writer) = (output.reserve(), SharedLane::<Writer>::default());
        writer.with(|writer| writer.output = Some(output));
        Some(Self {
            path,
            origin,
            is_open: true.into(),
            owes_warning: false.into(),
            helper: OnceLock::new(),
            reserve,
            polling: Mutex::new(()),
            on_device: Mutex::new(Some(Vec::new())),
            writer,
        })
    }

    /// Adds an event that `thread` emits now. `name` takes the place of a built-in event's own, which
    /// spares the caller a `Label`.
    #[inline(always)]
    pub fn write(&self, event: &dyn AnyEvent, name: Option<&str>, thread: u32) {
        self.write_at(event, name, (thread, None), Instant::now(), false);
    }

    #[inline(always)]
    fn write_at(
        &self,
        event: &dyn AnyEvent,
        name: Option<&str>,
        (thread, strand): (u32, Option<&Strand>),
        time: Instant,
        is_hidden: bool,
    ) {
        if !self.is_open.load(Relaxed) {
            return self.leave_out();
        }
        let stamp = Stamp { time: Some(since(self.origin, time)), thread, strand, is_hidden };
        let events = u64::from(!is_hidden);
        if let Some(writer) = writer_for(event) {
            return self
                .append(events, |line| event_line(stamp, |out| writer(event, name, out), line));
        }
        // The user's `Debug` may panic or take locks, so it runs outside ours.
        let mut text = Vec::with_capacity(256);
        event_line(stamp, |out| any_event(event, out), &mut text);
        self.append(events, |line| mem::swap(line, &mut text));
    }

    #[inline(always)]
    fn append(&self, count: u64, write: impl FnOnce(&mut Vec<u8>)) {
        IS_WRITING.set(true);
        compiler_fence(SeqCst);
        self.writer.with(|Writer { output: slot, line, events }| {
            let Some(output) = slot else { return };
            line.clear();
            write(line);
            *events += count;
            match output.append(line) {
                Ok(false) => {}
                Ok(true) => self.helper.get().iter().for_each(|helper| helper.unpark()),
                Err(error) => self.close(slot, Err(error)),
            }
        });
        compiler_fence(SeqCst);
        IS_WRITING.set(false);
    }

    #[cold]
    fn leave_out(&self) {
        if self.owes_warning.load(Relaxed) && self.owes_warning.swap(false, Relaxed) {
            report(&self.path, "this process is a fork of its writer", "its events are left out");
        }
    }

    #[cold]
    fn close(&self, output: &mut Option<Output>, outcome: io::Result<()>) {
        self.is_open.store(false, Relaxed);
        *output = None;
        if let Err(error) = outcome {
            report(&self.path, error, "the trace is cut short");
        }
    }

    fn await_device(&self, event_id: u64, span: &DeviceSpan) {
        /// The device has its own exit handler, after which it answers no more. This one is younger,
        /// and so runs first.
        extern "C" fn settle() {
            if let Some(stream) = Stream::get().filter(|stream| stream.is_open.load(Relaxed)) {
                let _polling = lock(&stream.polling);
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

    /// Writes the spans that the device has finished. Launches do not wait while it is asked.
    fn poll_device(&self) {
        let _polling = lock(&self.polling);
        let spans = lock(&self.on_device).as_mut().map(mem::take).unwrap_or_default();
        let (finished, running): (_, Vec<_>) =
            spans.into_iter().partition(|(_, span)| span.stop.is_ready());
        if let Some(spans) = &mut *lock(&self.on_device) {
            spans.extend(running);
        }
        self.write_device_runs(finished);
    }

    fn write_device_runs(&self, spans: Vec<(u64, DeviceSpan)>) {
        for (event_id, span) in spans {
            // A device that fails tells the program. The trace keeps the time of the launch.
            if let Ok(run) = span.resolve() {
                let run = DeviceLine::new(event_id, run, self.origin);
                self.append(0, |line| keyed_line("device", &run, line));
            }
        }
    }

    fn serve(&self) {
        while self.is_open.load(Relaxed) {
            thread::park_timeout(BETWEEN_POLLS);
            self.reserve.refill();
            self.poll_device();
        }
    }

    /// Ends the trace. Later events are left out.
    pub fn finish(&self) {
        if !self.is_open.swap(false, Relaxed) || IS_WRITING.get() {
            return;
        }
        self.writer.with(|Writer { output: slot, line, events }| {
            let Some(output) = slot else { return };
            line.clear();
            keyed_line("end", &Footer { events: *events, unscoped: 0 }, line);
            let outcome = output.unmap().and_then(|()| output.append(line).map(drop));
            self.close(slot, outcome);
        });
    }
}

fn report(path: &Path, error: impl Display, outcome: &str) {
    warn(format_args!("cannot write to {path:?}, which WAKELINE_TRACE names: {error}; {outcome}"));
}

/// The process whose trace is at `path`, if one is.
fn writer_of(path: &Path) -> Option<Process> {
    let start = path.is_file().then(|| File::open(path))?.ok()?.take(4096);
    let header =
        Header::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(start)));
    header.ok().map(|header| header.process)
}

/// Users mean to replace the trace of an earlier run, but not that of a child or of another test
/// binary. Process ids mostly rise, and a mistake only adds or omits a warning.
fn is_earlier_run(old: &Process, new: &Process) -> bool {
    old.name == new.name && old.id <= new.id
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
