//! Tells the threads that the test harness started from all others.

use std::backtrace::Backtrace;
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};
use std::{fmt, fs};

/// A thread, for a report and for deciding whose events it emits.
#[derive(Default)]
pub struct ThreadInfo {
    id: Option<ThreadId>,
    name: Option<String>,
    /// The backtrace of a thread that is named like a test. A thread of the program can have such a name
    /// too, so only the harness's frames in the backtrace prove that it is one.
    stack: Option<Backtrace>,
    is_test: OnceLock<bool>,
    /// Linux gives an unnamed thread the first 15 bytes of the name of the one that spawned it.
    inherited_name: Option<String>,
}

impl ThreadInfo {
    /// Describes the calling thread.
    pub fn current() -> Self {
        let thread = thread::current();
        let is_path =
            |name: &str| name.chars().all(|it| it.is_alphanumeric() || "_:#".contains(it));
        let may_be_test = thread.name().is_some_and(|name| name != "main" && is_path(name));
        // A short name is more likely that of a thread of the program than that of a test.
        let is_like_a_test =
            |name: &String| is_path(name) && (name.len() == 15 || name.contains("::"));
        let own_name = || fs::read_to_string("/proc/thread-self/comm").ok();
        let inherited = || own_name().map(|name| name.trim_end().to_owned()).filter(is_like_a_test);
        Self {
            id: Some(thread.id()),
            name: thread.name().map(String::from),
            stack: may_be_test.then(Backtrace::force_capture),
            is_test: OnceLock::new(),
            inherited_name: thread.name().is_none().then(inherited).flatten(),
        }
    }

    /// Whether it is named like a test. Unlike the full check, this is quick.
    pub fn may_be_test(&self) -> bool {
        self.stack.is_some()
    }

    /// Reading the symbols takes about 0.1 s, the first time in a process. Without symbols the answer
    /// is false, which can only make an assertion fail.
    fn is_test(&self) -> bool {
        let has_harness = |stack: &Backtrace| {
            stack
                .to_string()
                .lines()
                .any(|line| line.contains(": test::__rust_begin_short_backtrace"))
        };
        *self.is_test.get_or_init(|| self.stack.as_ref().is_some_and(has_harness))
    }
}

impl fmt::Display for ThreadInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.id) {
            (Some(name), _) => write!(f, "the thread {name:?}"),
            (None, Some(id)) => write!(f, "an unnamed thread ({id:?})"),
            (None, None) => f.write_str("a thread that was exiting"),
        }
    }
}

/// A thread that emitted with no scope during a recording.
#[derive(Clone)]
pub struct Stray {
    /// For work that Wakeline runs, the thread that launched it.
    pub emitter: Arc<ThreadInfo>,
    /// The thread that started the recording.
    pub recorder: Arc<ThreadInfo>,
}

impl Stray {
    /// Whether the emitter is the thread of a test other than the one that records. If the recording began
    /// on a spawned thread whose test is not known, the emitter may be that test, so the answer is false.
    pub fn is_another_test(&self) -> bool {
        let Self { emitter, recorder } = self;
        let is_not_parent = |inherited: &String| {
            emitter.name.as_ref().is_some_and(|name| !name.starts_with(inherited))
        };
        !Arc::ptr_eq(emitter, recorder)
            && emitter.may_be_test()
            && recorder.inherited_name.as_ref().map_or_else(|| recorder.is_test(), is_not_parent)
            && emitter.is_test()
    }
}
