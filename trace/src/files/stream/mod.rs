//! Writes a running program's events to the file that `WAKELINE_TRACE` names.
//!
//! The events before a crash are the ones that explain it, so an event must be safe once its `emit`
//! returns. A system call for each event would be slow, and a buffer would die with the process.
//! Signal handlers could not save that buffer from SIGKILL or the OOM killer, and would conflict with
//! the handlers of the program and of MPI.
//!
//! So lines go first to the *journal*, a hidden file beside the trace that is mapped into memory. The
//! kernel keeps its contents however the process dies. A background thread appends them to the trace.
//! The trace itself is not mapped, because a process dies if another shortens a file that it has mapped.
//!
//! | File | Job |
//! |---|---|
//! | `listener` | passes a Rust program's events to the stream. The Kokkos tool calls the stream itself |
//! | `process_stream` | the process's one stream: its start, its background thread and its end |
//! | `destination` | chooses and opens the trace's file |
//! | `family` | where a program writes its trace if a test has started it |
//! | `output` | moves lines through the journal to that file |
//! | `journal`, `journal_file` | the journal's ring buffer; its layout, its name and its removal |
//! | `recovery` | finds the lines that are only in a journal, when a trace is loaded |

pub mod destination;
pub mod family;
mod journal;
mod journal_file;
pub mod listener;
mod output;
pub mod process_stream;
pub mod recovery;
