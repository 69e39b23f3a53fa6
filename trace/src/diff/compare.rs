//! Lists the work that was added, lost, resized or slowed down between two summaries.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use wakeline_core::Label;

use super::summary::{Totals, TraceSummary};
use super::work::Work;

/// Work counts as slower only if it passes both thresholds, so that noise is not reported.
#[derive(Clone, Copy)]
pub struct SlowdownThresholds {
    /// How much its mean time must grow.
    pub percent: f64,
    /// How much time that growth must cost over all its runs.
    pub milliseconds: f64,
}

/// How two traces differ.
pub struct Comparison {
    /// Changes of counts and sizes come first, and then those of times.
    pub differences: Vec<Difference>,
    /// What could not be compared, in words.
    pub limits: Vec<&'static str>,
}

/// One change in one kind of work. It prints as a line of the report.
pub struct Difference {
    verb: &'static str,
    work: Work,
    figures: String,
    /// Whether C++ Kokkos may have caused it with no change to the program.
    pub is_internal: bool,
}

impl Difference {
    /// The labels of the work. A copy has two, and so has a kernel of Kokkos that names a view.
    pub fn labels(&self) -> Vec<&str> {
        self.work.labels()
    }

    /// The label of the work, if that is a kernel.
    pub fn kernel_label_mut(&mut self) -> Option<&mut Label> {
        match &mut self.work {
            Work::Kernel(_, label) => Some(label),
            _ => None,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:8}{}: {}", self.verb, self.work, self.figures)
    }
}

/// Compares counts and sizes, and also times if there are `thresholds`.
pub fn compare_summaries(
    before: &TraceSummary,
    after: &TraceSummary,
    thresholds: Option<SlowdownThresholds>,
) -> Comparison {
    let mut pairs = BTreeMap::<&Work, [Totals; 2]>::new();
    for (side, summary) in [before, after].into_iter().enumerate() {
        summary.totals.iter().for_each(|(work, it)| pairs.entry(work).or_default()[side] = *it);
    }
    let mut limits = Vec::new();
    if thresholds.is_some() && !(before.is_timed && after.is_timed) {
        limits.push("a trace has no times to compare");
    }
    if !(before.has_all_phases && after.has_all_phases) {
        limits.push("regions and sections are not compared, since a trace may lack some");
        pairs.retain(|work, _| !work.is_phase());
    }
    let counts = pairs.iter().filter_map(|(work, totals)| count_change(work, totals));
    let times = pairs.iter().filter_map(|(work, totals)| slowdown(work, totals, thresholds?));
    let mut differences: Vec<_> = counts.chain(times).collect();
    if before.is_kokkos || after.is_kokkos {
        differences.iter_mut().for_each(|it| it.is_internal |= it.work.is_kokkos_detail());
    }
    Comparison { differences, limits }
}

fn count_change(work: &Work, [before, after]: &[Totals; 2]) -> Option<Difference> {
    let is_resized = before.bytes != after.bytes;
    let verb = match after.count.cmp(&before.count) {
        Ordering::Greater => "added",
        Ordering::Less => "lost",
        Ordering::Equal if is_resized => "resized",
        Ordering::Equal if before.blocking != after.blocking => "changed",
        Ordering::Equal => return None,
    };
    let mut figures = format!("{} -> {}", before.count, after.count);
    if is_resized {
        figures += &format!(", {} -> {} bytes", before.bytes, after.bytes);
    }
    if before.blocking != after.blocking {
        figures += &format!(", {} -> {} blocking", before.blocking, after.blocking);
    }
    let is_internal =
        before.count == after.count && before.is_sized_by_threads && after.is_sized_by_threads;
    Some(Difference { verb, work: work.clone(), figures, is_internal })
}

fn slowdown(
    work: &Work,
    [before, after]: &[Totals; 2],
    least: SlowdownThresholds,
) -> Option<Difference> {
    let (old, new) = before.mean().zip(after.mean())?;
    let growth = new.saturating_sub(old);
    let percent = 100.0 * growth.div_duration_f64(old.max(Duration::from_nanos(1)));
    let milliseconds = 1e3 * growth.as_secs_f64() * after.timed_runs as f64;
    (percent > least.percent && milliseconds >= least.milliseconds).then(|| {
        let figures = format!("mean {old:.2?} -> {new:.2?}, +{percent:.0}%");
        Difference { verb: "slower", work: work.clone(), figures, is_internal: false }
    })
}
