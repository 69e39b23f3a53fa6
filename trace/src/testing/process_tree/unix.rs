//! On Unix the child leads a process group, so one signal kills all that it started.
//!
//! The parent holds a lock on the outcome file, and a thread of the child waits for that lock. The
//! system releases the lock however the parent ends, and the child then kills its own group.

use std::fs::File;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus};
use std::{io, thread};

pub fn run(command: &mut Command, outcome_file: &File) -> io::Result<ExitStatus> {
    outcome_file.lock()?;
    let mut child = command.process_group(0).spawn()?;
    wait_without_reaping(child.id())?;
    kill_group(child.id());
    child.wait()
}

/// Waits for a child to end, but does not reap it. Its process id then cannot be reused before its
/// group is killed.
fn wait_without_reaping(child: u32) -> io::Result<()> {
    let (mut info, flags) = (MaybeUninit::zeroed(), libc::WEXITED | libc::WNOWAIT);
    // SAFETY: the pointer is to room for one `siginfo_t`, which is all that the call writes.
    while unsafe { libc::waitid(libc::P_PID, child as libc::id_t, info.as_mut_ptr(), flags) } != 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}

/// Starts the thread that waits for the parent's lock. The child must have opened `outcome_file`
/// itself, since an inherited handle would share that lock.
pub fn exit_with_parent(outcome_file: File) {
    thread::spawn(move || {
        while let Err(error) = outcome_file.lock_shared() {
            if error.kind() != io::ErrorKind::Interrupted {
                return;
            }
        }
        kill_group(process::id());
        process::exit(1)
    });
}

fn kill_group(leader: u32) {
    // SAFETY: the call takes no pointer. The group is the test's own, since its leader has not been
    // reaped.
    unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
}
