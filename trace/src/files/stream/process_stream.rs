//! The process's one stream of events: how it starts, takes events from any thread, and ends.
//!
//! A background thread moves lines from the journal to the file, and adds the GPU's times as they
//! become known.

use std::cell::Cell;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};
use std::sync::{Mutex, Once, OnceLock};
use std::thread::{self, Thread};
use std::time::Instant;
use std::{io, mem};

use wakeline_core::AnyEvent;
use wakeline_core::internal::{DeviceSpan, SharedLane, lock};

use super::destination::{self, expand, wanted_path};
use super::family;
use super::output::{Flush, Output};
use crate::files::built_in::writer_for;
use crate::files::encode::{LinePrefix, any_event, event_line, keyed_line};
use crate::files::format::{DeviceLine, Header, MetadataLine, machine_time, since, wall_time};
use crate::files::tuning::FLUSH_INTERVAL;
use crate::os::exit::at_exit;
use crate::os::warn;
use crate::trace::saved::Process;

static STREAM: OnceLock<Option<Stream>> = OnceLock::new();

thread_local! {
    /// Whether this thread holds the writer's lock. If a signal handler calls `exit` then, ending
    /// the trace would deadlock, so the trace is left cut short.
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
}

/// The file that `WAKELINE_TRACE` names. A failure is reported once, and ends the writing.
pub struct Stream {
    path: PathBuf,
    /// The folder of the test that has started this process. A fork cannot safely read the environment.
    test_folder: Option<PathBuf>,
    pub(super) origin: Instant,
    is_open: AtomicBool,
    /// Set in a child of `fork`, until it has said that its events are lost.
    must_warn_of_fork: AtomicBool,
    background: OnceLock<Thread>,
    /// Held while the device is asked for times. It is locked before `pending_spans` and `writer`.
    polling: Mutex<()>,
    /// The operations whose device times are not known yet. `None` once the device is closing.
    pending_spans: Mutex<Option<Vec<(u64, DeviceSpan)>>>,
    writer: SharedLane<LineWriter>,
}

#[derive(Default)]
struct LineWriter {
    /// `None` once the trace has ended.
    output: Option<Output>,
    /// The buffer for one line, kept to save an allocation for each event.
    line: Vec<u8>,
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

impl Stream {
    /// The process's stream, which the first call opens. `None` if it has none.
    pub fn start(is_kokkos: bool) -> Option<&'static Self> {
        /// A child of `fork` shares the file, and must leave it alone.
        #[cfg(unix)]
        extern "C" fn close_in_child() {
            if let Some(stream) = Stream::get().filter(|it| it.is_open.swap(false, Relaxed)) {
                stream.must_warn_of_fork.store(true, Relaxed);
            }
        }

        let stream = STREAM.get_or_init(|| Self::open(is_kokkos)).as_ref()?;
        stream.background.get_or_init(|| {
            finish_at_exit();
            #[cfg(windows)]
            crate::os::exit::at_shutdown(|| {
                // If a thread was killed as it wrote, the trace stays cut short and keeps its journal.
                Stream::get().filter(|it| !it.writer.is_locked()).iter().for_each(|it| it.finish());
            });
            #[cfg(unix)]
            // SAFETY: the handler only writes to atomics.
            unsafe {
                libc::pthread_atfork(None, None, Some(close_in_child))
            };
            let background = thread::Builder::new().name("wakeline-trace".into());
            // Without the thread, emitters empty the journal themselves, and device times come at exit.
            let started = background.spawn(|| stream.run_background());
            started.map_or_else(|_| thread::current(), |handle| handle.thread().clone())
        });
        Some(stream)
    }

    /// Whether `WAKELINE_TRACE`, or a test that has started this process, asks for a trace.
    pub fn is_wanted() -> bool {
        wanted_path().is_some() || family::folder().is_some()
    }

    /// The process's stream, if it has been started.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        STREAM.get()?.as_ref()
    }

    fn open(is_kokkos: bool) -> Option<Self> {
        let (pattern, test_folder) = (wanted_path(), family::folder());
        let for_test = test_folder.as_deref().map(family::trace_path);
        let process = Self::is_wanted().then(Process::current)?;
        let wanted =
            pattern.map(|pattern| expand(&pattern, &process)).or_else(|| for_test.clone())?;
        let (process, origin) = (Process { is_kokkos, ..process }, Instant::now());
        let header =
            Header { clock: machine_time(origin), ..Header::new(process, wall_time(origin)) };
        #[cfg(unix)]
        let header = Header { parent: Some(std::os::unix::process::parent_id()), ..header };
        #[cfg(target_os = "linux")]
        let header = Header { ancestors: crate::files::procfs::ancestors_of_parent(), ..header };
        let first_line = header.line();
        let opened = destination::open(&wanted, &header.process).and_then(|(path, destination)| {
            Output::new(&path, destination, header).map(|output| (path, output))
        });
        // A pointer to a trace that could not be opened tells the test that it lacks one.
        if let Some(folder) = &test_folder
            && (for_test.as_ref() != Some(&wanted) || opened.is_err())
        {
            let path = opened.as_ref().map_or(&wanted, |(path, _)| path);
            family::point_to(folder, &first_line, path);
        }
        let (path, output) =
            opened.inspect_err(|error| report(&wanted, error, "no trace is written")).ok()?;
        let writer = SharedLane::<LineWriter>::default();
        writer.with(|writer| writer.output = Some(output));
        Some(Self {
            path,
            test_folder,
            origin,
            is_open: true.into(),
            must_warn_of_fork: false.into(),
            background: OnceLock::new(),
            polling: Mutex::new(()),
            pending_spans: Mutex::new(Some(Vec::new())),
            writer,
        })
    }

    /// Adds an event that `thread` emits now. If `name` is given, it is written in place of a
    /// built-in event's name, so that the caller need not make a `Label`.
    #[inline(always)]
    pub fn write(&self, event: &dyn AnyEvent, name: Option<&str>, thread: u32) {
        let time = Some(since(self.origin, Instant::now()));
        self.write_line(event, name, LinePrefix { time, thread, strand: None, is_hidden: false });
    }

    /// Adds a fact about the run, such as the size of its mesh.
    pub fn declare(&self, key: &str, value: &str) {
        if self.is_open.load(Relaxed) {
            let fact = MetadataLine { key: key.into(), value: value.into() };
            self.append(0, |line| keyed_line("metadata", &fact, line));
        }
    }

    #[inline(always)]
    pub(super) fn write_line(&self, event: &dyn AnyEvent, name: Option<&str>, prefix: LinePrefix) {
        if !self.is_open.load(Relaxed) {
            return self.warn_if_forked();
        }
        let events = u64::from(!prefix.is_hidden);
        if let Some(writer) = writer_for(event) {
            return self
                .append(events, |line| event_line(prefix, |out| writer(event, name, out), line));
        }
        // The user's `Debug` may panic or take locks, so it runs outside ours.
        let mut text = Vec::with_capacity(256);
        event_line(prefix, |out| any_event(event, out), &mut text);
        self.append(events, |line| mem::swap(line, &mut text));
    }

    #[inline(always)]
    fn append(&self, events: u64, write: impl FnOnce(&mut Vec<u8>)) {
        while_writing(|| {
            self.writer.with(|LineWriter { output: slot, line }| {
                let Some(output) = slot else { return };
                line.clear();
                write(line);
                match output.append(line, events) {
                    Ok(false) => {}
                    Ok(true) => {
                        self.background.get().iter().for_each(|background| background.unpark())
                    }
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
    fn warn_if_forked(&self) {
        if self.must_warn_of_fork.load(Relaxed) && self.must_warn_of_fork.swap(false, Relaxed) {
            self.test_folder.as_deref().into_iter().for_each(family::report_fork);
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

    /// Notes a GPU operation, so that its times are written once the device has run it.
    pub(super) fn add_pending_span(&self, event_id: u64, span: &DeviceSpan) {
        /// Runs at exit. The GPU's own exit handler closes the device, but this one is registered
        /// later and so runs before it.
        extern "C" fn write_last_device_times() {
            if let Some(stream) = Stream::get().filter(|stream| stream.is_open.load(Relaxed)) {
                let _polling = lock(&stream.polling);
                let spans = lock(&stream.pending_spans).take();
                stream.write_device_runs(spans.unwrap_or_default());
            }
        }

        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| at_exit(write_last_device_times));
        if self.is_open.load(Relaxed)
            && let Some(spans) = &mut *lock(&self.pending_spans)
        {
            spans.push((event_id, span.clone()));
        }
    }

    /// Writes the times of the operations that the device has finished. `pending_spans` is not
    /// locked while the device is asked, so launches do not wait.
    fn poll_device(&self) {
        let _polling = lock(&self.polling);
        let spans = lock(&self.pending_spans).as_mut().map(mem::take).unwrap_or_default();
        let (finished, running): (_, Vec<_>) =
            spans.into_iter().partition(|(_, span)| span.stop.is_ready());
        if let Some(spans) = &mut *lock(&self.pending_spans) {
            spans.extend(running);
        }
        self.write_device_runs(finished);
    }

    fn write_device_runs(&self, spans: Vec<(u64, DeviceSpan)>) {
        for (event_id, span) in spans {
            // A device error is reported to the program elsewhere. The trace then has only the
            // host's times.
            if let Ok(run) = span.resolve() {
                let run = DeviceLine::new(event_id, run, self.origin);
                self.append(0, |line| keyed_line("device", &run, line));
            }
        }
    }

    fn run_background(&self) {
        while self.is_open.load(Relaxed) {
            thread::park_timeout(FLUSH_INTERVAL);
            // At exit Windows kills this thread wherever it is, which could be in the middle of a
            // flush. So there the emitting threads flush, when the journal is full.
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
        self.writer.with(|LineWriter { output, .. }| {
            let outcome = output.as_mut().map_or(Ok(()), Output::finish);
            self.close(output, outcome);
        });
    }
}

/// Runs `work` with `IS_WRITING` set. The fences keep that order as a signal handler sees it.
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
