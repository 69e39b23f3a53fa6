//! A process as a step sees it.

use super::saved;

/// What `in Process { .. }` tests.
#[derive(Debug)]
pub struct Process {
    /// The file name of its program.
    pub name: String,
    /// Its process id.
    pub id: u32,
    /// Its MPI rank, or 0 as for a program that runs with no launcher. If a step with a rank could not match
    /// such a process, a claim of absence would pass on it unchecked.
    pub rank: u32,
}

impl From<&saved::Process> for Process {
    fn from(process: &saved::Process) -> Self {
        Self { name: process.name.clone(), id: process.id, rank: process.rank.unwrap_or(0) }
    }
}
