//! The child leads a process group, and waits for a lock that its parent holds for as long as it lives.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus};
use std::{io, thread};

pub fn run(command: &mut Command, journal: &File) -> io::Result<ExitStatus> {
    journal.lock()?;
    let mut child = command.process_group(0).spawn()?;
    let status = child.wait()?;
    kill_group(child.id());
    Ok(status)
}

/// `journal` is a handle of the child's own. The system releases the parent's lock however it ends.
pub fn follow_parent(journal: File) {
    thread::spawn(move || {
        while let Err(error) = journal.lock_shared() {
            if error.kind() != io::ErrorKind::Interrupted {
                return;
            }
        }
        kill_group(process::id());
        process::exit(1)
    });
}

fn kill_group(leader: u32) {
    // SAFETY: the call takes no pointer. The group is the test's own, and its number is not given out
    // again while any process that the test started is still in it.
    unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
}
