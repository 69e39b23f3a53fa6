//! Ends a test's process, and all that it started, when the test ends or the harness dies.
//!
//! `run` is the parent's side, and `follow_parent` the child's.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(not(any(unix, windows)))]
pub(super) use other::{follow_parent, run};
#[cfg(unix)]
pub(super) use unix::{follow_parent, run};
#[cfg(windows)]
pub(super) use windows::{follow_parent, run};

/// These systems, such as WebAssembly, start no processes, and `Command` says so.
#[cfg(not(any(unix, windows)))]
mod other {
    use std::fs::File;
    use std::io;
    use std::process::{Command, ExitStatus};

    pub fn run(command: &mut Command, _journal: &File) -> io::Result<ExitStatus> {
        command.status()
    }

    pub fn follow_parent(_journal: File) {}
}
