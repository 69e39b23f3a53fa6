//! The child's side of `#[wakeline::test]`: finds out whether this process was started for a test,
//! and runs the test's body.

use std::fs::{self, File};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::{self, ExitCode};
use std::sync::{Mutex, OnceLock};
use std::{env, thread};

use wakeline_core::internal::{hear_all_threads, install_tap, lock};

use super::outcome_file::{self, OutcomeWriter, Progress};
use super::process_tree::exit_with_parent;

/// Set by a user who wants a debugger to stop in the test.
const IN_PROCESS: &str = "WAKELINE_TEST_IN_PROCESS";

/// The child prints this line before the test starts. The parent drops all output up to it, which
/// is the child's harness announcing the test.
pub(super) const OUTPUT_BEGINS: &str = "\n-- the test's output begins --\n";

/// The name of the test that this process runs.
static RUNNING_TEST: OnceLock<&'static str> = OnceLock::new();

/// What this process must do when the harness calls a test.
pub(super) enum Role {
    /// Start a child process for the test.
    Parent,
    /// Run the body, since this process was started for it.
    Child(OutcomeHandles),
    /// Run the body with no outcome file, because another test calls this one.
    Inline,
    /// The same in the harness's own process, which runs no other test.
    Debugged,
    /// Fail the test, for this reason.
    Refused(String),
}

/// The outcome file, opened twice.
pub(super) struct OutcomeHandles {
    file: File,
    /// The handle on which `exit_with_parent` waits for the parent's lock.
    for_lock: File,
}

/// Decides the role of this process for the test with this name.
pub(super) fn role(name: &'static str) -> Role {
    if env::var_os(IN_PROCESS).is_some_and(|value| !value.is_empty()) {
        let running = *RUNNING_TEST.get_or_init(|| name);
        let problem = || {
            format!(
                "{IN_PROCESS} allows one test, and `{running}` has run; choose one with `--exact`"
            )
        };
        return if running == name { Role::Debugged } else { Role::Refused(problem()) };
    }
    // The harness may call a test twice at once, if another attribute has listed it too. The second
    // call parks until the first one ends the process.
    static CHOOSING: Mutex<()> = Mutex::new(());
    let choosing = lock(&CHOOSING);
    if let Some(&running) = RUNNING_TEST.get() {
        drop(choosing);
        if running != name {
            return Role::Inline;
        }
        loop {
            thread::park();
        }
    }
    let variable = env::var(outcome_file::VARIABLE).unwrap_or_default();
    let Some(path) = variable.strip_prefix(name).and_then(|rest| rest.strip_prefix('=')) else {
        return Role::Parent;
    };
    // A process that the test starts inherits the variable, but finds the file gone.
    let open = || File::options().read(true).write(true).open(path);
    let (Ok(file), Ok(for_lock)) = (open(), open()) else { return Role::Parent };
    let _ = fs::remove_file(path);
    RUNNING_TEST.get_or_init(|| name);
    Role::Child(OutcomeHandles { file, for_lock })
}

fn hear_everything() {
    hear_all_threads();
    #[cfg(feature = "tracing")]
    crate::bridges::tracing::install();
}

pub(super) fn run_inline(body: &dyn Fn() -> ExitCode) {
    hear_everything();
    assert!(body() == ExitCode::SUCCESS, "the test returned an error");
}

pub(super) fn run_debugged(body: &dyn Fn() -> ExitCode) {
    #[cfg(feature = "files")]
    let _traces = super::trace_folder::TraceFolder::beside(
        &env::temp_dir().join(format!("wakeline-test-{}", process::id())),
        // SAFETY: this is the process's only test, and the harness's thread is waiting for it.
        |variable, path| unsafe { env::set_var(variable, path) },
    );
    run_inline(body);
}

pub(super) fn run(handles: OutcomeHandles, body: &dyn Fn() -> ExitCode) -> ! {
    exit_with_parent(handles.for_lock);
    hear_everything();
    let writer = OutcomeWriter::new(handles.file).expect("cannot map the test's outcome file");
    let writer: &OutcomeWriter = Box::leak(Box::new(writer));
    install_tap(writer);
    if env::args().any(|argument| argument == "--quiet") {
        print!("{OUTPUT_BEGINS}");
    }
    writer.set_stage(Progress::Running);
    let process = process::id();
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    let _ = io::stdout().flush();
    match result {
        // A fork of the test shares the outcome file, and must not write to it.
        _ if process::id() != process => {}
        Ok(code) if code == ExitCode::SUCCESS => writer.set_stage(Progress::Passed),
        Ok(_) => writer.set_stage(Progress::ReturnedError),
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
            writer.note_panic(text).expect("cannot write to the test's outcome file");
        }
    }
    process::exit(0)
}
