//! A test's own process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::{self, ExitCode};
use std::sync::{Mutex, OnceLock};
use std::{env, thread};

use wakeline_core::internal::{hear_all_threads, install_tap, lock};

use super::journal::{self, Stage, Writer};
use super::lifeline::follow_parent;

/// Set by a user who wants a debugger to stop in the test.
const IN_PROCESS: &str = "WAKELINE_TEST_IN_PROCESS";

/// What the child prints before the test's own output, if the parent is to leave out the harness's.
pub(super) const OUTPUT_BEGINS: &str = "\n-- the test's output begins --\n";

/// The test that has this process to itself.
static OWNER: OnceLock<&'static str> = OnceLock::new();

pub(super) enum Role {
    Parent,
    Child(Journal),
    /// The body runs here with no journal: under a debugger, or because another test calls it.
    Inline,
    /// It can run neither here nor elsewhere, for this reason.
    Refused(String),
}

pub(super) struct Journal {
    file: File,
    /// The same file, opened once more for `follow_parent`.
    lifeline: File,
}

/// What this process is to the test with this name.
pub(super) fn role(name: &'static str) -> Role {
    if env::var_os(IN_PROCESS).is_some_and(|value| !value.is_empty()) {
        let owner = *OWNER.get_or_init(|| name);
        let problem = || {
            format!(
                "{IN_PROCESS} allows one test, and `{owner}` has run; choose one with `--exact`"
            )
        };
        return if owner == name { Role::Inline } else { Role::Refused(problem()) };
    }
    // The harness may call a test twice at once, if another attribute has listed it too.
    static CHOOSING: Mutex<()> = Mutex::new(());
    let choosing = lock(&CHOOSING);
    if let Some(&owner) = OWNER.get() {
        drop(choosing);
        if owner != name {
            return Role::Inline;
        }
        loop {
            thread::park();
        }
    }
    let variable = env::var(journal::VARIABLE).unwrap_or_default();
    let Some(path) = variable.strip_prefix(name).and_then(|rest| rest.strip_prefix('=')) else {
        return Role::Parent;
    };
    // A process that the test starts inherits the variable, but finds the file gone.
    let open = || File::options().read(true).write(true).open(path);
    let (Ok(file), Ok(lifeline)) = (open(), open()) else { return Role::Parent };
    let _ = fs::remove_file(path);
    OWNER.get_or_init(|| name);
    Role::Child(Journal { file, lifeline })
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

pub(super) fn run(Journal { file, lifeline }: Journal, body: &dyn Fn() -> ExitCode) -> ! {
    follow_parent(lifeline);
    hear_everything();
    let writer = Writer::new(file).expect("cannot map the test's journal");
    let journal: &Writer = Box::leak(Box::new(writer));
    install_tap(journal);
    if env::args().any(|argument| argument == "--quiet") {
        print!("{OUTPUT_BEGINS}");
    }
    journal.reach(Stage::Running);
    let process = process::id();
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    let _ = io::stdout().flush();
    match outcome {
        // A fork of the test shares the journal, and must not give the test's outcome.
        _ if process::id() != process => {}
        Ok(code) if code == ExitCode::SUCCESS => journal.reach(Stage::Passed),
        Ok(_) => journal.reach(Stage::ReturnedError),
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
            journal.note_panic(text).expect("cannot write to the test's journal");
        }
    }
    process::exit(0)
}
