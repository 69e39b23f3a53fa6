//! The sizes, intervals and limits of trace files. `docs/trace-files.md` quotes several of them.

use std::time::Duration;

/// The bytes that are read or written in one system call. That makes the call's own cost small, and
/// still fits in a core's cache.
pub const IO_BLOCK_BYTES: usize = 128 << 10;

/// The longest line that is read, so that a file with no line ends cannot fill the memory.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// The most bytes that the names of one file's types, variants and fields may take. KnownNames are never freed.
pub const MAX_NAME_BYTES: usize = 4 << 20;
/// The most characters of a file that an error message quotes, so that it stays readable.
pub const MAX_QUOTED_CHARS: usize = 500;
/// The latest time that a file may hold, which is 146 years in nanoseconds. The difference of any two
/// times then fits an `i64`.
pub const LATEST_TIME: u64 = 1 << 62;
/// How often a file is read before the load fails, if it is rewritten during each read.
pub const MAX_READ_ATTEMPTS: u32 = 4;

/// The events that one thread formats at a time when a long trace is saved. Their text fills a few
/// I/O blocks, so handing it over costs little.
pub const SAVE_BATCH_EVENTS: usize = 4096;
/// The fewest events for which starting another thread pays.
pub const MIN_EVENTS_PER_SAVE_THREAD: usize = 4 * SAVE_BATCH_EVENTS;
/// More threads would only wait for the one that writes the file.
pub const MAX_SAVE_THREADS: usize = 4;

/// How often a streamed trace is brought up to date, and the GPU is asked for its times. A person who
/// follows the file sees no delay, and the thread that does it is nearly always asleep.
pub const FLUSH_INTERVAL: Duration = Duration::from_millis(20);
/// How many bytes of new lines wake that thread early. It is a quarter of the journal, so emitters
/// have room to go on while it writes.
pub const FLUSH_BYTES: u64 = 256 << 10;
/// How many other names are tried if a streamed trace's path is taken. One name for each process id
/// is not enough, since ids repeat, above all in containers.
pub const MAX_NAME_ATTEMPTS: u32 = 1000;
/// How often two clocks are read side by side to relate them. The first readings fault pages in.
pub const CLOCK_READINGS: usize = 8;
/// The most ancestors that a trace's first line lists. The journal keeps that line in one page.
#[cfg(target_os = "linux")]
pub const MAX_ANCESTORS: usize = 32;
/// How long a test waits for the kernel to finish a child's `exec`. That takes under a millisecond on an idle
/// machine. Only a fork that never calls `exec` uses up the time.
#[cfg(target_os = "linux")]
pub const EXEC_TIMEOUT: Duration = Duration::from_secs(1);
