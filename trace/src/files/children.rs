//! Gives a `#[wakeline::test]` the events of the Wakeline programs that it starts.
//!
//! `stream::family` has each of them write a trace. The test's recording loads those, and merges them with its
//! own events. A trace that cannot be loaded becomes a gap, so it fails only the assertions that it could break.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wakeline_core::{Error, Result};

use super::error::printable;
use super::merge::merge;
use super::read::loader::TraceLoader;
use super::stream::family;
use crate::trace::Trace;
use crate::trace::evidence::{Cause, Gap, Types};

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
        let (types, mut children, mut gaps) = (own.evidence().recorded, Vec::new(), Vec::new());
        let paths = family::traces_in(&self.folder).inspect_err(|error| gaps.push(unread(error)));
        for same in paths.unwrap_or_default().chunk_by(PathBuf::eq) {
            match self.load(&same[0]) {
                Ok(child) => children.push(child.narrowed(types)),
                Err(error) => gaps.push(unread(error)),
            }
            if same.len() > 1 {
                gaps.push(unread(format_args!("a later one has taken its file, {:?}", same[0])));
            }
        }
        children.sort_by_key(|child| child.start().and_then(|(_, wall_time)| wall_time));
        children.insert(0, own.clone());
        let merged = merge(children, true).inspect_err(|error| gaps.push(unread(error)));
        merged.unwrap_or(own).recorded_with(types).with_gaps(gaps)
    }

    fn load(&self, path: &Path) -> Result<Trace> {
        if !path.is_file() {
            return Err(Error::other(format_args!(
                "it wrote its trace to {path:?}, which is no file"
            )));
        }
        // The folder goes when the test ends, so there is no use in citing its files.
        let name = (!path.starts_with(&self.folder)).then(|| path.to_string_lossy());
        self.loader.read_file(path, name.as_deref())
    }

    /// What a wait lacks, since it sees only the test's own events.
    pub fn gap_in_waits(&self) -> Option<Arc<Gap>> {
        let has_any = family::traces_in(&self.folder).map_or(true, |traces| !traces.is_empty());
        let problem =
            "lacks the events of the programs that the test has started, which no wait sees";
        has_any.then(|| Arc::new(Gap::described(Cause::Unawaited, Types::All, problem)))
    }
}

fn unread(cause: impl Display) -> Arc<Gap> {
    let problem = format!("lacks the events of a program that the test has started: {cause}");
    Arc::new(Gap::described(Cause::Lost, Types::All, printable(&problem)))
}
