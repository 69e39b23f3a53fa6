//! Finds out whether the other threads of a test have settled.
//!
//! An order of events does not by itself order the code between them: the thread of one step may not yet have
//! done what follows its event when the next step's thread goes on. So a waiter whose turn it is first waits
//! until the others have reached their next event, are blocked, or have ended. That can only be observed from
//! outside, so it is a best effort, and no guarantee rests on it.

use std::fs;

use crate::map::Set;

/// The system's number for a thread, where Wakeline can ask about threads.
pub type SystemId = u32;

pub fn own_id() -> SystemId {
    #[cfg(target_os = "linux")]
    // SAFETY: this system call takes no arguments and cannot fail.
    return unsafe { libc::syscall(libc::SYS_gettid) } as SystemId;
    #[cfg(not(target_os = "linux"))]
    0
}

/// The threads that take part: those that have emitted, and those that were started since steering began.
#[derive(Clone)]
pub struct Peers {
    /// The threads that are not waited for: older ones that have not emitted, and busy ones.
    ignored: Set<SystemId>,
    emitters: Set<SystemId>,
    /// Linux gives an unnamed thread the name of the one that spawns it, which tells this test's new threads
    /// from most of those of other tests.
    inherited_name: String,
}

impl Peers {
    /// `None` if the system does not tell which threads run.
    pub fn of_this_thread() -> Option<Self> {
        let (own, mut ignored) = (own_id(), all_threads()?.collect::<Set<_>>());
        ignored.remove(&own);
        Some(Self {
            ignored,
            emitters: Set::from_iter([own]),
            inherited_name: name_and_state(own)?.0,
        })
    }

    pub fn note_emitter(&mut self, thread: SystemId) {
        if self.emitters.insert(thread) {
            self.ignored.remove(&thread);
        }
    }

    pub fn ignore(&mut self, threads: &[SystemId]) {
        self.ignored.extend(threads);
        self.emitters.extend(threads);
    }

    /// Those that run or are ready to. With `is_alone`, no other test shares the process.
    pub fn running(&self, is_alone: bool) -> Vec<SystemId> {
        let is_running = |thread: &SystemId| {
            name_and_state(*thread).is_some_and(|(name, state)| {
                matches!(state, 'R' | 'D')
                    && (is_alone || self.emitters.contains(thread) || name == self.inherited_name)
            })
        };
        let threads = all_threads().into_iter().flatten();
        threads.filter(|thread| !self.ignored.contains(thread)).filter(is_running).collect()
    }
}

fn all_threads() -> Option<impl Iterator<Item = SystemId>> {
    let folder = cfg!(target_os = "linux").then(|| fs::read_dir("/proc/self/task").ok())??;
    Some(folder.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()))
}

/// The file reads `ID (NAME) STATE ..`, and the name may hold anything.
fn name_and_state(thread: SystemId) -> Option<(String, char)> {
    let bytes = fs::read(format!("/proc/self/task/{thread}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
    Some((name.into(), rest.chars().next()?))
}
