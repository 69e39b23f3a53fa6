//! Reduces one trace to what `show` prints.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wakeline::__private::kokkos_labels::is_internal;
use wakeline::__private::{Peak, peaks_of, sections_of};
use wakeline::{Activity, Label, Loss, Process, Profile, Timing, Trace};

use crate::common::demangle::demangle;
use crate::common::{Result, join};

pub struct Summary {
    pub overview: Overview,
    /// An error if the trace has no times.
    pub profile: wakeline::Result<TraceProfile>,
}

pub struct Overview {
    pub path: PathBuf,
    pub process: Process,
    pub events: usize,
    pub loss: Loss,
    pub missing_journal: Option<PathBuf>,
    pub metadata: Vec<(String, String)>,
    /// The message of `check()`, if that fails.
    pub check_failure: Option<String>,
}

pub struct TraceProfile {
    /// Each row comes after its parent.
    pub rows: Vec<Row>,
    pub total: Duration,
    pub bytes_copied: u64,
    pub peaks: Vec<Peak>,
}

pub struct Row {
    pub id: RowId,
    pub ended: Timing,
    pub unfinished: Timing,
    /// Its time as a fraction of the trace's.
    pub share: f64,
    pub bytes: u64,
}

/// What tells a row from the others of its table.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RowId {
    /// The index of the row that it is nested in.
    pub parent: Option<usize>,
    pub kind: RowKind,
    pub label: Label,
    pub is_kokkos: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RowKind {
    InTree(Activity),
    Section,
}

impl Summary {
    pub fn load(path: &Path) -> Result<Self> {
        let trace = Trace::load(path)?;
        let process = trace.process().cloned().unwrap_or_default();
        let profile =
            || trace.profile().map(|it| TraceProfile::new(&trace, &it, process.is_kokkos));
        let (profile, check) = join(profile, || trace.check());
        let overview = Overview {
            path: path.into(),
            process,
            events: trace.len(),
            loss: trace.loss(),
            missing_journal: trace.missing_journal().map(Into::into),
            metadata: trace.metadata().to_vec(),
            check_failure: check.err().map(|failure| failure.to_string()),
        };
        Ok(Self { overview, profile })
    }
}

impl TraceProfile {
    fn new(trace: &Trace, profile: &Profile, is_kokkos: bool) -> Self {
        let (mut rows, mut ancestors) = (Vec::new(), Vec::new());
        for (index, row) in profile.rows().iter().enumerate() {
            ancestors.truncate(row.depth);
            let (parent, kind) = (ancestors.last().copied(), RowKind::InTree(row.activity));
            let id = RowId { parent, kind, label: row.label.clone(), is_kokkos };
            let (ended, unfinished) = (row.timing, row.unfinished);
            rows.push(Row { id, ended, unfinished, share: row.share, bytes: row.bytes });
            ancestors.push(index);
        }
        let total = profile.total();
        for section in sections_of(trace) {
            let id = RowId { parent: None, kind: RowKind::Section, label: section.name, is_kokkos };
            let (ended, unfinished) = (section.timing, section.unfinished);
            let row = Row { id, ended, unfinished, share: 0.0, bytes: 0 };
            let share = row.time().div_duration_f64(total.max(Duration::from_nanos(1)));
            rows.push(Row { share, ..row });
        }
        Self { rows, total, bytes_copied: profile.bytes_copied(), peaks: peaks_of(profile).into() }
    }
}

impl Row {
    /// The number of its runs, ended or not.
    pub fn count(&self) -> u64 {
        self.ended.count() + self.unfinished.count()
    }

    /// The time of its runs, ended or not.
    pub fn time(&self) -> Duration {
        self.ended.total().saturating_add(self.unfinished.total())
    }
}

impl RowId {
    /// The label as it is shown.
    pub fn name(&self) -> String {
        let is_kernel = matches!(self.kind, RowKind::InTree(activity) if activity.is_kernel());
        let demangled = (self.is_kokkos && is_kernel).then(|| demangle(&self.label));
        demangled.flatten().unwrap_or_else(|| self.label.to_string())
    }

    pub fn is_internal(&self) -> bool {
        self.is_kokkos && matches!(self.kind, RowKind::InTree(it) if is_internal(it, &self.label))
    }

    pub fn is_copy(&self) -> bool {
        self.kind == RowKind::InTree(Activity::Copy)
    }
}

impl fmt::Display for RowKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InTree(activity) => activity.fmt(f),
            Self::Section => f.write_str("section"),
        }
    }
}
