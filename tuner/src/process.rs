//! Runs a child process under a time limit, and then kills every process that it started.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::limits::{ERROR_OUTPUT_GRACE, KEPT_ERROR_BYTES};
use crate::{Error, Result};

pub struct Exit {
    /// `None` if it was stopped at the limit.
    pub status: Option<ExitStatus>,
    /// The start of its standard error.
    pub errors: String,
}

pub fn run(command: &mut Command, output: impl Into<Stdio>, limit: Duration) -> Result<Exit> {
    let program = std::path::PathBuf::from(command.get_program());
    command.stdin(Stdio::null()).stdout(output).stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.spawn().map_err(Error::io("start", &program))?;

    let mut pipe = child.stderr.take().expect("it was piped");
    let (send_errors, errors) = mpsc::channel();
    thread::spawn(move || {
        let mut kept = Vec::new();
        _ = pipe.by_ref().take(KEPT_ERROR_BYTES).read_to_end(&mut kept);
        _ = io::copy(&mut pipe, &mut io::sink());
        _ = send_errors.send(kept);
    });

    let in_time = wait_then_kill(&mut child, limit);
    let status = child.wait().map_err(Error::io("wait for", &program))?;
    let errors = errors.recv_timeout(ERROR_OUTPUT_GRACE).unwrap_or_default();
    let errors = String::from_utf8_lossy(&errors).trim().into();
    Ok(Exit { status: in_time.then_some(status), errors })
}

/// Kills the child's process group once it ends or `limit` has passed. Returns whether it ended in
/// time.
#[cfg(unix)]
fn wait_then_kill(child: &mut Child, limit: Duration) -> bool {
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

    let (pid, (send_exit, exit)) = (Pid::from_child(child), mpsc::channel());
    thread::scope(|scope| {
        // The child stays unreaped, so its id cannot pass to another process before the kill.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        scope.spawn(move || {
            _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            _ = send_exit.send(());
        });
        let in_time = exit.recv_timeout(limit).is_ok();
        _ = kill_process_group(pid, Signal::KILL);
        _ = child.kill();
        in_time
    })
}

/// Regions run only on Unix. So the child here is a compiler, which leaves no process behind.
#[cfg(not(unix))]
fn wait_then_kill(child: &mut Child, limit: Duration) -> bool {
    let start = std::time::Instant::now();
    while let Ok(None) = child.try_wait() {
        if start.elapsed() > limit {
            _ = child.kill();
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}
