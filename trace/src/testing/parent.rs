//! Starts a test's own process, and makes its outcome that of the test.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{self, Command, ExitStatus};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;
use std::{env, panic};

use super::child::OUTPUT_BEGINS;
use super::outcome_file::{self, Outcome, Progress};
use super::process_tree;
#[cfg(feature = "files")]
use super::trace_folder::TraceFolder;

/// A test, as its attribute describes it.
pub struct Test {
    /// Its module's path, which starts with its crate, and its function's name.
    pub path: &'static str,
    /// What `#[should_panic]` asks of it.
    pub expectation: Expectation,
}

/// How a test must end in order to pass.
#[derive(Clone, Copy)]
pub enum Expectation {
    /// It returns.
    Returns,
    /// It panics, with a message that contains this text.
    Panics(&'static str),
}

impl Test {
    /// The test's name in the harness, which is its path without the crate.
    pub(super) fn name(&self) -> &'static str {
        self.path.split_once("::").map_or(self.path, |(_, name)| name)
    }
}

pub(super) fn run(test: &Test) {
    let (status, outcome) = match run_child(test.name()) {
        Ok(ended) => ended,
        Err(error) => {
            return fail(test, format!("cannot run the test in a process of its own: {error}"));
        }
    };
    let is_as_expected = match (outcome.stage(), test.expectation) {
        (Progress::Passed, Expectation::Returns) => true,
        (Progress::Panicked, Expectation::Panics(text)) => outcome.panic_message().contains(text),
        _ => false,
    };
    if outcome.stage() != Progress::NotStarted && !(is_as_expected && status.success()) {
        eprintln!("\n{outcome}");
    }
    let problem = match outcome.stage() {
        Progress::NotStarted => {
            format!("the test's process ran no test named `{}` ({status})", test.name())
        }
        Progress::Running if !is_crash(status) => {
            format!("the test's process exited before the test had ended ({status})")
        }
        Progress::Running => format!("the test's process crashed ({status})"),
        _ if !status.success() => {
            format!("the test's process failed after the test had ended ({status})")
        }
        Progress::ReturnedError => "the test returned an error".into(),
        // The child has printed the message. Unlike `panic!`, this does not print it again.
        Progress::Panicked => panic::resume_unwind(Box::new(outcome.panic_message())),
        Progress::Passed => return,
    };
    fail(test, problem);
}

/// Windows has no signals. It gives a crash an exit code whose top bit is set.
fn is_crash(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| code < 0)
}

/// Under `#[should_panic]` a panic would be a pass, so there the test fails by returning.
pub(super) fn fail(test: &Test, problem: String) {
    eprintln!("\nerror: {problem}");
    if let Expectation::Returns = test.expectation {
        panic::resume_unwind(Box::new(problem));
    }
}

fn run_child(name: &str) -> io::Result<(ExitStatus, Outcome)> {
    let shared = TempFile::new()?;
    outcome_file::prepare(&shared.file)?;
    let mut command = Command::new(env::current_exe()?);
    command.args([name, "--exact", "--include-ignored", "--nocapture"]);
    command.env(outcome_file::VARIABLE, format!("{name}={}", shared.path.display()));
    #[cfg(feature = "files")]
    command.envs(crate::files::variable_for_test(name));
    #[cfg(feature = "files")]
    let _traces =
        TraceFolder::beside(&shared.path, |variable, path| _ = command.env(variable, path));
    // The output goes to a file. A pipe would not close while any process that the test started is
    // alive.
    let output = is_captured().then(|| TempFile::new()?.file.try_clone()).transpose()?;
    if let Some(output) = &output {
        command.arg("--quiet").stdout(output.try_clone()?).stderr(output.try_clone()?);
    } else {
        command.arg("--format=terse");
    }
    let status = process_tree::run(&mut command, &shared.file)?;
    if let Some(mut output) = output {
        let mut bytes = Vec::new();
        output.rewind()?;
        output.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        print!("{}", text.split_once(OUTPUT_BEGINS).map_or(&*text, |(_, own)| own));
    }
    Ok((status, Outcome::read(&shared.file)?))
}

/// Whether the harness keeps a test's output, to show it only on a failure.
fn is_captured() -> bool {
    !env::args_os().any(|argument| argument == "--nocapture" || argument == "--no-capture")
        && env::var_os("RUST_TEST_NOCAPTURE").is_none_or(|value| value == "0")
}

/// A new file in the temporary folder. Dropping this removes its name, and open handles keep
/// working.
struct TempFile {
    path: PathBuf,
    file: File,
}

impl TempFile {
    fn new() -> io::Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let name =
            format!("wakeline-test-{}-{}-{nanos}", process::id(), NEXT.fetch_add(1, Relaxed));
        let path = env::temp_dir().join(name);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.read(true).write(true).create_new(true).open(&path);
        let file = file.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot create {path:?}: {error}"))
        })?;
        Ok(Self { path, file })
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
