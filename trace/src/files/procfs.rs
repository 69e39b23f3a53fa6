//! What Linux's `/proc` tells of the ancestors and the children of this process.

use std::fs::{self, File};
use std::iter::successors;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{mem, process, thread};

use super::tuning::{EXEC_TIMEOUT, MAX_ANCESTORS};
use crate::trace::saved::Process;

/// Some fields of `/proc/PID/stat`.
struct Status {
    parent: u32,
    /// Whether the process has called `exec`, and the kernel has loaded the new program.
    has_own_program: bool,
}

impl Status {
    fn of(id: u32) -> Option<Self> {
        const PF_FORKNOEXEC: u64 = 0x40;
        let line = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The second field is a name in brackets, which may hold any byte.
        let rest = str::from_utf8(line.rsplit(|&byte| byte == b')').next()?).ok()?;
        // The numbers are those of proc(5).
        let field = |number: usize| rest.split_whitespace().nth(number - 3)?.parse::<u64>().ok();
        let (parent, flags, code_start) = (field(4)?, field(9)?, field(26)?);
        let has_own_program = flags & PF_FORKNOEXEC == 0 && code_start != 0;
        Some(Self { parent: parent as u32, has_own_program })
    }
}

/// The ids of the parent's parent, of its parent, and so on.
pub fn ancestors_of_parent() -> Vec<u32> {
    let parent_of = |&id: &u32| Some(Status::of(id)?.parent).filter(|&parent| parent != 0);
    successors(parent_of(&parent_id()), parent_of).take(MAX_ANCESTORS).collect()
}

/// The running children that can read the environment variable `name`, and have it set to `value`. A program
/// can read it if its executable holds that name.
pub fn children_that_read(name: &str, value: &Path) -> Vec<Process> {
    let Some(entries) = has_children().then(|| fs::read_dir("/proc").ok()).flatten() else {
        return Vec::new();
    };
    let setting = [name.as_bytes(), b"=", value.as_os_str().as_bytes()].concat();
    let describe = |id| {
        let program = fs::read_link(format!("/proc/{id}/exe")).unwrap_or_default();
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Process { name, id, ..Process::default() }
    };
    let ids = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(|&id| Status::of(id).is_some_and(|status| status.parent == process::id()))
        .filter(|&id| reads(id, name, &setting) == Some(true))
        .map(describe)
        .collect()
}

/// Spares most tests the search of all processes.
fn has_children() -> bool {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all-zero bytes are a valid `siginfo_t`, and the call writes only to that temporary. With
    // `WNOWAIT` it leaves an exit status for the child's owner.
    unsafe { libc::waitid(libc::P_ALL, 0, &mut mem::zeroed(), options) == 0 }
}

/// `None` if the process has exited, or is another user's.
fn reads(id: u32, name: &str, setting: &[u8]) -> Option<bool> {
    let (program, deadline) = (format!("/proc/{id}/exe"), Instant::now() + EXEC_TIMEOUT);
    // `spawn` returns in the middle of `exec`, when `/proc` may still show this process's own program.
    while !Status::of(id)?.has_own_program && Instant::now() < deadline {
        // A process that has exited has no program.
        fs::read_link(&program).ok()?;
        thread::sleep(Duration::from_millis(1));
    }
    let environment = fs::read(format!("/proc/{id}/environ")).ok()?;
    if !environment.split(|&byte| byte == 0).any(|it| it == setting) {
        return Some(false);
    }
    // SAFETY: Linux lets nobody write to the executable of a running process.
    let bytes = unsafe { memmap2::Mmap::map(&File::open(program).ok()?) }.ok()?;
    Some(memchr::memmem::find(&bytes, name.as_bytes()).is_some())
}
