//! `WAKELINE_TRACE`: writes a process's events to a file as they happen.
//!
//! An event is in the trace when its `emit` returns. A thread moves the lines
//! from the journal to the file, and adds the device's times as they become known.

use std::cell::Cell;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};
use std::sync::{Mutex, Once, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{io, mem};

use wakeline_core::events::{BeginParallelFor, EndParallelFor};
use wakeline_core::internal::{DeviceSpan, FIRST_PASS_ID, SharedLane, Strand, lock};
use wakeline_core::{AnyEvent, Listener, Origin, Subscription};

use super::built_in::writer_for;
use super::destination::{self, expand, wanted_path};
use super::encode::{Stamp, any_event, event_line, keyed_line};
use super::format::{DeviceLine, Header, since, this_process, wall_time};
use super::output::{Flush, Output};
use crate::nesting::brackets::Edge;
use crate::os::exit::at_exit;
use crate::os::warn;

/// How often the file is brought up to date, and the device is asked for its times.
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
}

pub fn start_from_environment() {
    if let Some(stream) = Stream::start(false) {
        mem::forget(Subscription::new(Feed(stream)).timing(|_| true).observing().start());
    }
}

/// Exit handlers and the destructors of C++ statics may emit, so the trace ends as late as it can.
fn finish_at_exit() {
    extern "C" fn finish() {
        Stream::get().iter().for_each(|stream| stream.finish());
    }

    wakeline_core::internal::add_exit_action(finish);
    #[cfg(target_os = "linux")]
    {
        // SAFETY: this section is a list of functions that take no arguments, and this is one. The C
        // library calls them after the program's exit handlers, however early those were registered.
        #[unsafe(link_section = ".fini_array")]
        #[used]
        static FINISH: extern "C" fn() = finish;

        // The linker drops an object file that nothing refers to.
        std::hint::black_box(&raw const FINISH);
    }
    #[cfg(not(target_os = "linux"))]
    at_exit(finish);
}

struct Feed(&'static Stream);

impl Listener for Feed {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        let Some(time) = origin.try_time() else { return };
        let begun = event.downcast_ref().map(|begin: &BeginParallelFor| begin.event_id);
        let event_id = begun.or(event.downcast_ref().map(|end: &EndParallelFor| end.event_id));
        // Far from the first such id, one was not drawn but chosen by the program.
        let is_hidden = event_id.is_some_and(|id| id.wrapping_sub(FIRST_PASS_ID) < 1 << 62);
        self.0.write_at(event, None, (origin.thread(), Some(origin.strand())), time, is_hidden);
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
        /// A child of `fork` shares the file, and must leave it alone.
        #[cfg(unix)]
        extern "C" fn disown() {
            if let Some(stream) = Stream::get().filter(|it| it.is_open.swap(false, Relaxed)) {
                stream.owes_warning.store(true, Relaxed);
            }
        }

        let stream = STREAM.get_or_init(|| Self::open(is_kokkos)).as_ref()?;
        stream.helper.get_or_init(|| {
            finish_at_exit();
            #[cfg(windows)]
            crate::os::exit::at_shutdown(|| {
                // If a thread was killed as it wrote, the trace stays cut short and keeps its journal.
                Stream::get().filter(|it| !it.writer.is_locked()).iter().for_each(|it| it.finish());
            });
            #[cfg(unix)]
            // SAFETY: the handler only writes to atomics.
            unsafe {
                libc::pthread_atfork(None, None, Some(disown))
            };
            let helper = thread::Builder::new().name("wakeline-trace".into());
            // Without the thread, emitters empty the journal themselves, and device times come at exit.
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
        let (wanted, origin) = (expand(&pattern, &process), Instant::now());
        let header = Header::new(process, wall_time(origin));
        #[cfg(unix)]
        let header = Header { parent: Some(std::os::unix::process::parent_id()), ..header };
        let opened = destination::open(&wanted, &header.process).and_then(|(path, destination)| {
            Output::new(&path, destination, header).map(|output| (path, output))
        });
        let (path, output) =
            opened.inspect_err(|error| report(&wanted, error, "no trace is written")).ok()?;
        let writer = SharedLane::<Writer>::default();
        writer.with(|writer| writer.output = Some(output));
        Some(Self {
            path,
            origin,
            is_open: true.into(),
            owes_warning: false.into(),
            helper: OnceLock::new(),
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
    fn append(&self, events: u64, write: impl FnOnce(&mut Vec<u8>)) {
        while_writing(|| {
            self.writer.with(|Writer { output: slot, line }| {
                let Some(output) = slot else { return };
                line.clear();
                write(line);
                match output.append(line, events) {
                    Ok(false) => {}
                    Ok(true) => self.helper.get().iter().for_each(|helper| helper.unpark()),
                    Err(error) => self.close(slot, Err(error)),
                }
            });
        });
    }

    fn flush(&self) {
        while_writing(|| {
            let flush = self.writer.with(|writer| writer.output.as_ref().map(Output::flush));
            if let Some(Err(error)) = flush.map(Flush::run) {
                self.writer.with(|writer| self.close(&mut writer.output, Err(error)));
            }
        });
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
        if let (Some(_), Err(error)) = (output.take(), outcome) {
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
            // Windows kills this thread at any point before the trace is ended, so there emitters flush.
            if !cfg!(windows) {
                self.flush();
            }
            self.poll_device();
        }
    }

    /// Ends the trace. Later events are left out.
    pub fn finish(&self) {
        if !self.is_open.swap(false, Relaxed) || IS_WRITING.get() {
            return;
        }
        self.writer.with(|Writer { output, .. }| {
            let outcome = output.as_mut().map_or(Ok(()), Output::finish);
            self.close(output, outcome);
        });
    }
}

#[inline(always)]
fn while_writing(work: impl FnOnce()) {
    IS_WRITING.set(true);
    compiler_fence(SeqCst);
    work();
    compiler_fence(SeqCst);
    IS_WRITING.set(false);
}

fn report(path: &Path, error: impl Display, outcome: &str) {
    warn(format_args!("cannot write to {path:?}, which WAKELINE_TRACE names: {error}; {outcome}"));
}
