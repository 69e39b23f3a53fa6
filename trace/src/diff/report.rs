//! Lists the work that was added, lost, resized or slowed down between two summaries.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::time::Duration;

use super::summary::{Totals, TraceSummary, Work};

/// Work counts as slower only if it passes both thresholds, so that noise is not reported.
#[derive(Clone, Copy)]
pub struct SlowdownThresholds {
    /// How much its mean time must grow.
    pub percent: f64,
    /// How much time that growth must cost over all its runs.
    pub milliseconds: f64,
}

/// Compares counts and sizes, and also times if there are `thresholds`. Returns the report, which has
/// a line for each difference and then their number, and whether there is any difference.
pub fn compare_summaries(
    before: &TraceSummary,
    after: &TraceSummary,
    thresholds: Option<SlowdownThresholds>,
) -> (String, bool) {
    let mut pairs = BTreeMap::<&Work, [Totals; 2]>::new();
    for (side, summary) in [before, after].into_iter().enumerate() {
        summary.totals.iter().for_each(|(work, it)| pairs.entry(work).or_default()[side] = *it);
    }
    let counts = pairs.iter().filter_map(|(work, totals)| count_change(work, totals));
    let times = pairs.iter().filter_map(|(work, totals)| slowdown(work, totals, thresholds?));
    let lacks_times = thresholds.is_some() && !(before.is_timed && after.is_timed);
    let note = if lacks_times { "; a trace has no times to compare" } else { "" };
    let lines: Vec<_> = counts.chain(times).collect();
    let count = match lines.len() {
        0 => "no differences".into(),
        1 => "1 difference".into(),
        count => format!("{count} differences"),
    };
    (format!("{}{count}{note}\n", lines.concat()), !lines.is_empty())
}

fn count_change(work: &Work, [before, after]: &[Totals; 2]) -> Option<String> {
    let change = match after.count.cmp(&before.count) {
        Ordering::Greater => "added",
        Ordering::Less => "lost",
        Ordering::Equal if before.bytes != after.bytes => "resized",
        Ordering::Equal => return None,
    };
    let mut line = format!("{change:8}{work}: {} -> {}", before.count, after.count);
    if before.bytes != after.bytes {
        line += &format!(", {} -> {} bytes", before.bytes, after.bytes);
    }
    Some(line + "\n")
}

fn slowdown(
    work: &Work,
    [before, after]: &[Totals; 2],
    least: SlowdownThresholds,
) -> Option<String> {
    let (old, new) = before.mean().zip(after.mean())?;
    let growth = new.saturating_sub(old);
    let percent = 100.0 * growth.div_duration_f64(old.max(Duration::from_nanos(1)));
    let milliseconds = 1e3 * growth.as_secs_f64() * after.timed_runs as f64;
    (percent > least.percent && milliseconds >= least.milliseconds)
        .then(|| format!("slower  {work}: mean {old:.2?} -> {new:.2?}, +{percent:.0}%\n"))
}
