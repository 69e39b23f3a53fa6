//! Folds the profiles of several traces into one, with a spread for each figure.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use wakeline::__private::Peak;
use wakeline::Label;

use super::summary::{RowId, TraceProfile};

/// Traces are named by their index on the command line. Those with no times are not added.
#[derive(Default)]
pub struct Combined {
    /// The index of each trace that was added.
    traces: Vec<usize>,
    /// Each row comes after its parent.
    pub rows: Vec<CombinedRow>,
    row_by_id: HashMap<RowId, usize>,
    /// In nanoseconds.
    pub total: Tally,
    pub bytes_copied: Tally,
    pub spaces: BTreeMap<Label, CombinedSpace>,
}

pub struct CombinedRow {
    pub id: RowId,
    pub count: Tally,
    /// In nanoseconds.
    pub time: Tally,
    pub bytes: Tally,
    /// The unfinished runs of all traces together.
    pub unfinished: u64,
    pub greatest_share: f64,
}

pub struct CombinedSpace {
    pub peak: Tally,
    /// The peak of the first trace that has the greatest.
    pub greatest: Peak,
}

/// One figure of the traces so far that have it. Those are named by their position in
/// [`Combined::traces`].
#[derive(Default)]
pub struct Tally {
    traces: usize,
    sum: u128,
    min: (u64, usize),
    max: (u64, usize),
    /// The first trace that lacks the figure, or the number of traces so far if none does.
    first_lacking: usize,
}

/// One figure over all traces. A trace that lacks it counts as 0, since it spent nothing there.
pub struct Spread {
    /// How many traces have it.
    pub traces: usize,
    pub min: u64,
    pub mean: f64,
    pub max: u64,
    /// The index of the first trace that has `min`.
    pub min_trace: usize,
    /// The index of the first trace that has `max`.
    pub max_trace: usize,
}

impl Combined {
    pub fn add(&mut self, trace: usize, profile: TraceProfile) {
        let position = self.traces.len();
        self.traces.push(trace);
        self.total.add(position, nanoseconds(profile.total));
        self.bytes_copied.add(position, profile.bytes_copied);
        let mut combined_index = Vec::with_capacity(profile.rows.len());
        for row in &profile.rows {
            let parent = row.id.parent.map(|parent| combined_index[parent]);
            // A Rust program and a Kokkos program share the rows that have one label.
            let id = RowId { parent, is_kokkos: false, ..row.id.clone() };
            let index = *self.row_by_id.entry(id).or_insert_with_key(|id| {
                let (count, time, bytes, unfinished, greatest_share) = Default::default();
                let id = id.clone();
                self.rows.push(CombinedRow { id, count, time, bytes, unfinished, greatest_share });
                self.rows.len() - 1
            });
            combined_index.push(index);
            let combined = &mut self.rows[index];
            combined.id.is_kokkos |= row.id.is_kokkos;
            combined.count.add(position, row.count());
            combined.time.add(position, nanoseconds(row.time()));
            combined.bytes.add(position, row.bytes);
            combined.unfinished += row.unfinished.count();
            combined.greatest_share = combined.greatest_share.max(row.share);
        }
        for peak in profile.peaks {
            let new = || CombinedSpace { peak: Tally::default(), greatest: peak.clone() };
            let space = self.spaces.entry(peak.space.clone()).or_insert_with(new);
            space.peak.add(position, peak.bytes);
            if peak.bytes > space.greatest.bytes {
                space.greatest = peak;
            }
        }
    }

    /// How many traces were added.
    pub fn trace_count(&self) -> usize {
        self.traces.len()
    }

    pub fn has_trace(&self, trace: usize) -> bool {
        self.traces.binary_search(&trace).is_ok()
    }

    /// The spread of one of this profile's figures. At least one trace must have been added.
    pub fn spread(&self, tally: &Tally) -> Spread {
        let lacking = (tally.traces < self.traces.len()).then_some((0, tally.first_lacking));
        let min = lacking.map_or(tally.min, |zero| zero.min(tally.min));
        Spread {
            traces: tally.traces,
            min: min.0,
            mean: tally.sum as f64 / self.traces.len() as f64,
            max: tally.max.0,
            min_trace: self.traces[min.1],
            max_trace: self.traces[tally.max.1],
        }
    }

    /// The time of a row in all traces, as a fraction of their total time.
    pub fn share(&self, row: &CombinedRow) -> f64 {
        row.time.sum as f64 / self.total.sum.max(1) as f64
    }
}

impl Tally {
    fn add(&mut self, position: usize, value: u64) {
        if self.traces == 0 || value < self.min.0 {
            self.min = (value, position);
        }
        if self.traces == 0 || value > self.max.0 {
            self.max = (value, position);
        }
        self.first_lacking += usize::from(self.first_lacking == position);
        self.traces += 1;
        self.sum += u128::from(value);
    }
}

impl Spread {
    /// How far the greatest is above the mean, as a fraction of the mean.
    pub fn imbalance(&self) -> f64 {
        if self.max == self.min { 0.0 } else { self.max as f64 / self.mean - 1.0 }
    }
}

pub fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
