//! A finished profile: look-ups and its printed form.

use std::fmt;
use std::time::Duration;

use wakeline_core::{Error, ErrorKind, Label, Result};

use super::memory::Peak;
use super::table::{RUN_HEADINGS, Table, row_name, run_cells, size, time};
use super::timing::Timing;
use crate::nesting::Activity;
use crate::nesting::names::Names;

/// Where the time and the memory of a run went. `Display` prints it as a tree.
///
/// ```
/// # use wakeline::prelude::*;
/// let ((), report) = profile(|| drop(region("solve")));
/// assert!(report.to_string().contains("solve"));
/// ```
#[derive(Debug, Clone)]
pub struct Profile {
    pub(super) rows: Vec<ProfileRow>,
    pub(super) total: Duration,
    pub(super) peaks: Vec<Peak>,
    pub(super) failure: Option<Error>,
}

/// All runs of one region, kernel, copy or fence at one place in the tree.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// How many rows it is nested in.
    pub depth: usize,
    /// What ran.
    pub activity: Activity,
    /// Its label. For a copy, that of the destination.
    pub label: Label,
    /// The runs that ended. Their time includes that of the rows nested in this one.
    pub timing: Timing,
    /// The runs that were still open when the profile ended, as after a crash. Each is timed up to
    /// that end, or as zero in a filtered trace, where the filter may have dropped its own end.
    pub unfinished: Timing,
    /// The time of all its runs, ended or not, as a fraction of the profile's. Threads and devices
    /// work side by side, so shares can add up to more than 1.
    pub share: f64,
    /// The bytes copied, if it is a copy.
    pub bytes: u64,
}

impl Profile {
    /// The tree: each row is followed by those nested in it, in the order of their first runs.
    pub fn rows(&self) -> &[ProfileRow] {
        &self.rows
    }

    /// The time of the whole, with the device work that it launched.
    pub fn total(&self) -> Duration {
        self.total
    }

    /// All runs of the `parallel_for`, reduction or scan with this label, wherever in the tree.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotMeasured`] if none ran to its end. A device's own error if it gave no time.
    pub fn kernel(&self, label: impl AsRef<str>) -> Result<Timing> {
        self.find("kernel", label.as_ref(), Activity::is_kernel)
    }

    /// All runs of the region with this name. A run inside another of the same name is not counted
    /// again.
    ///
    /// # Errors
    ///
    /// As for [`kernel`](Self::kernel).
    pub fn region(&self, name: impl AsRef<str>) -> Result<Timing> {
        self.find("region", name.as_ref(), |activity| activity == Activity::Region)
    }

    /// All copies into the view with this label.
    ///
    /// # Errors
    ///
    /// As for [`kernel`](Self::kernel).
    pub fn copy(&self, destination: impl AsRef<str>) -> Result<Timing> {
        self.find("copy into", destination.as_ref(), |activity| activity == Activity::Copy)
    }

    /// All fences with this label.
    ///
    /// # Errors
    ///
    /// As for [`kernel`](Self::kernel).
    pub fn fence(&self, label: impl AsRef<str>) -> Result<Timing> {
        self.find("fence", label.as_ref(), |activity| activity == Activity::Fence)
    }

    /// The bytes of all copies.
    pub fn bytes_copied(&self) -> u64 {
        self.rows.iter().map(|row| row.bytes).fold(0, u64::saturating_add)
    }

    /// The most bytes that the profiled code had allocated at once in the memory space of this
    /// name.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotMeasured`] if it allocated nothing there.
    pub fn peak_memory(&self, space: impl AsRef<str>) -> Result<u64> {
        let (space, known) = (space.as_ref(), self.peaks.iter().map(|peak| &peak.space));
        let peak = self.peaks().find_map(|(name, peak)| (name == space).then_some(peak));
        peak.ok_or_else(|| unknown("allocation in", space, known))
    }

    /// Each memory space that the profiled code allocated in, with its [peak](Self::peak_memory).
    pub fn peaks(&self) -> impl Iterator<Item = (&str, u64)> {
        self.peaks.iter().map(|peak| (peak.space.as_str(), peak.bytes))
    }

    fn find(&self, what: &str, label: &str, is_kind: fn(Activity) -> bool) -> Result<Timing> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let is_candidate = |row: &&ProfileRow| is_kind(row.activity) && row.timing.count() > 0;
        let mut timing = Timing::default();
        // The depth of the matching row whose descendants are being skipped.
        let mut found_at = usize::MAX;
        for row in &self.rows {
            if row.depth <= found_at {
                found_at = usize::MAX;
                if is_candidate(&row) && row.label == label {
                    (timing, found_at) = (timing.merged(row.timing), row.depth);
                }
            }
        }
        if timing.count() == 0 {
            let known = self.rows.iter().filter(is_candidate).map(|row| &row.label);
            return Err(unknown(what, label, known));
        }
        Ok(timing)
    }
}

/// The peak of each memory space, with the blocks that were allocated then.
pub fn peaks_of(profile: &Profile) -> &[Peak] {
    &profile.peaks
}

fn unknown<'a>(what: &str, label: &str, known: impl Iterator<Item = &'a Label>) -> Error {
    let mut names = Names::default();
    known.for_each(|name| names.add(name));
    let message = format!("the profile has no {what} {label:?}; it has {names}");
    Error::new(ErrorKind::NotMeasured, message)
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new("", &RUN_HEADINGS);
        for row in &self.rows {
            let copied = (row.activity == Activity::Copy).then_some(row.bytes);
            let cells = run_cells(row.timing, row.unfinished, row.share, copied);
            table.push(row_name(row.depth, row.activity, &row.label), cells);
        }
        write!(f, "{table}total {}, {} copied", time(self.total), size(self.bytes_copied()))?;
        for (space, peak) in self.peaks() {
            write!(f, ", peak of {} in {space:?}", size(peak))?;
        }
        match &self.failure {
            Some(failure) if self.rows.is_empty() => write!(f, "\nnothing was timed: {failure}"),
            Some(failure) => write!(f, "\nsome times are those of launches only: {failure}"),
            None => Ok(()),
        }
    }
}
