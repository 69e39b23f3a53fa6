//! The child leads a process group, and waits for a lock that its parent holds for as long as it lives.

use std::fs::File;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus};
use std::{io, thread};

pub fn run(command: &mut Command, journal: &File) -> io::Result<ExitStatus> {
    journal.lock()?;
    let mut child = command.process_group(0).spawn()?;
    await_end(child.id())?;
    kill_group(child.id());
    child.wait()
}

/// Waits for a child but does not reap it, so that no other process gets its number yet.
fn await_end(child: u32) -> io::Result<()> {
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
    // SAFETY: the call takes no pointer. The group is the test's own, since its leader has not been
    // reaped.
    unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
}
