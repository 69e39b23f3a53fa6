//! Gives a `#[wakeline::test]` the events of the Wakeline programs that it starts.
//!
//! `stream::family` has each of them write a trace. The test's recording loads those, and merges them with its
//! own events. A program whose events are not to be had becomes a process with no events and one gap. So it
//! fails only the assertions that it could break, also in a loop over `processes()`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wakeline_core::internal::LogBuilder;
use wakeline_core::{Error, Result};

use super::error::printable;
use super::merge::merge;
use super::read::loader::TraceLoader;
use super::stream::family::{self, Events};
use crate::map::Set;
use crate::trace::evidence::{Cause, Gap, Types};
use crate::trace::saved::{Process, Saved};
use crate::trace::{SharedData, Trace};

/// The programs that a test starts.
pub struct Children {
    folder: PathBuf,
    pub loader: TraceLoader,
}

impl Children {
    /// From now on, the programs that this process starts write traces for it. `None` if it is not a test's own.
    pub fn follow() -> Option<Self> {
        Some(Self { folder: family::become_head()?, loader: TraceLoader::default() })
    }

    /// The test's own events together with those of the programs, of the types that `own` was recorded with.
    pub fn merged_with(&self, own: Trace) -> Trace {
        // This comes first, since a program that has exited by now has written all of its trace.
        let running = family::running_in(&self.folder);
        let (mut children, mut missing) = (Vec::new(), Vec::new());
        let mut or_missing = |error| missing.push(stand_in(Process::default(), error));
        let running = running.map_err(&mut or_missing).unwrap_or_default();
        for events in family::events_in(&self.folder).map_err(or_missing).unwrap_or_default() {
            match self.trace_of(events) {
                Ok(child) => children.push(child),
                Err((process, error)) => missing.push(stand_in(process, error)),
            }
        }
        // The trace of a running program says by itself that more may come.
        let unfinished = children.iter().filter(|child| child.loss().cut_short);
        let mut known = Set::from_iter(unfinished.chain(&missing).map(|it| it.own_process().id));
        for process in running.into_iter().filter(|process| known.insert(process.id)) {
            let cause = format!("{} is still running", process.label());
            missing.push(stand_in(process, cause));
        }
        children.sort_by_key(|child| child.start().and_then(|(_, wall_time)| wall_time));
        let types = own.evidence().recorded;
        let others = children.iter().chain(&missing).map(|child| child.narrowed(types));
        let merged = merge([own.clone()].into_iter().chain(others).collect(), true);
        merged.unwrap_or_else(|error| own.with_gaps([unread(error)])).recorded_with(types)
    }

    /// The error comes with what is known of the process.
    fn trace_of(&self, events: Events) -> Result<Trace, (Process, Error)> {
        match events {
            Events::InFolder(path) => self.load(&path).map_err(|error| (Process::default(), error)),
            Events::Elsewhere(path, header) => {
                let is_own = |saved: &Saved| {
                    (&saved.process, saved.wall_time) == (&header.process, header.start)
                };
                let error = match self.load(&path) {
                    Ok(trace) if trace.saved().is_some_and(is_own) => return Ok(trace),
                    Ok(_) => Error::other(format_args!("a later one has taken its file, {path:?}")),
                    Err(error) => error,
                };
                Err((header.process, error))
            }
            Events::LostInFork(process) => {
                let cause = format!("{} is a fork, which writes no trace", process.label());
                Err((process, Error::other(cause)))
            }
        }
    }

    fn load(&self, path: &Path) -> Result<Trace> {
        if !path.is_file() {
            return Err(Error::other(format_args!(
                "it wrote its trace to {path:?}, which is no file"
            )));
        }
        // The folder goes when the test ends, so there is no use in citing its files.
        let name = (!path.starts_with(&self.folder)).then(|| path.to_string_lossy());
        let mut trace = self.loader.read_file(path, name.as_deref())?;
        let saved = Arc::get_mut(&mut trace.shared).and_then(|shared| shared.saved.as_mut());
        saved.expect("a trace that was just loaded has no clones").is_from_test = true;
        Ok(trace)
    }

    /// What a wait lacks, since it sees only the test's own events.
    pub fn gap_in_waits(&self) -> Option<Arc<Gap>> {
        let has_any = family::events_in(&self.folder).map_or(true, |events| !events.is_empty());
        let problem =
            "lacks the events of the programs that the test has started, which no wait sees";
        has_any.then(|| Arc::new(Gap::described(Cause::Unawaited, Types::All, problem)))
    }
}

/// A trace for a process whose events are not to be had.
fn stand_in(process: Process, cause: impl Display) -> Trace {
    let saved = Some(Saved { process, ..Saved::default() }.into());
    let shared = SharedData { saved, ..SharedData::default() };
    Trace::whole(LogBuilder::default().finish(), shared).with_gaps([unread(cause)])
}

fn unread(cause: impl Display) -> Arc<Gap> {
    let problem = format!("lacks the events of a program that the test has started: {cause}");
    Arc::new(Gap::described(Cause::Lost, Types::All, printable(&problem)))
}
