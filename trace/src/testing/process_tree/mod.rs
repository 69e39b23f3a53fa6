//! Kills a test's process, and every process that it started, when the test ends or the harness
//! dies.
//!
//! The parent calls `run`, and the child calls `exit_with_parent`.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(not(any(unix, windows)))]
pub(super) use other::{exit_with_parent, run};
#[cfg(unix)]
pub(super) use unix::{exit_with_parent, run};
#[cfg(windows)]
pub(super) use windows::{exit_with_parent, run};

/// Other systems, such as WebAssembly, cannot start processes. `Command` reports that as an error.
#[cfg(not(any(unix, windows)))]
mod other {
    use std::fs::File;
    use std::io;
    use std::process::{Command, ExitStatus};

    pub fn run(command: &mut Command, _outcome_file: &File) -> io::Result<ExitStatus> {
        command.status()
    }

    pub fn exit_with_parent(_outcome_file: File) {}
}
