//! The results of a search.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use crate::limits::{CLOCK_NOISE_MS, DEFAULT_ROWS, NOISE_BETWEEN_RUNS};
use crate::statistics::quantile;
use crate::{Config, Outcome, Status};

/// One configuration that was tried, and its result.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The configuration.
    pub config: Config,
    /// Its result.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The values of the [metrics](crate::Tuner::metric) that are defined for it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, f64>,
    /// Whether the outcome came from the cache.
    pub cached: bool,
}

impl Trial {
    fn time(&self) -> f64 {
        self.outcome.time_ms.unwrap_or(f64::INFINITY)
    }

    /// The distance between two quantiles of its samples.
    fn spread(&self, low: f64, high: f64) -> f64 {
        match &self.outcome.samples_ms[..] {
            [] => 0.0,
            samples => quantile(samples, high) - quantile(samples, low),
        }
    }
}

/// What a search found. It prints as a ranked table of ten rows; `{:.30}` gives thirty.
///
/// ```
/// use wakeline_tuner::{Config, Outcome, Space, Tuner};
///
/// let space = Space::builder().parameter("ms", [200, 101, 100]).build()?;
/// let mut target = |config: &Config| Outcome::timed(vec![config.int::<i32>("ms").unwrap().into()]);
/// let report = Tuner::new(&space).run(&mut target)?;
/// assert_eq!(report.best().unwrap().outcome.time_ms, Some(100.0));
/// assert_eq!(report.within_noise()[0].config.to_string(), "ms=101");
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub(crate) trials: Vec<Trial>,
    pub(crate) notes: Vec<String>,
}

impl Report {
    pub(crate) fn new(trials: Vec<Trial>, mut notes: Vec<String>) -> Self {
        for note in trials.iter().flat_map(|trial| &trial.outcome.notes) {
            if !notes.contains(note) {
                notes.push(note.clone());
            }
        }
        let count = |status| trials.iter().filter(|trial| trial.outcome.status == status).count();
        if count(Status::WrongAnswer) > count(Status::Ok) {
            let doubt = "most answers differ from the reference; check the reference itself, the \
                         tolerances, and that no argument is only a temporary";
            notes.push(doubt.into());
        }
        Self { trials, notes }
    }

    /// Every configuration tried, in the order of the search.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The configurations that succeeded, fastest first.
    pub fn ranked(&self) -> Vec<&Trial> {
        let succeeded = self.trials.iter().filter(|trial| trial.outcome.time().is_some());
        let mut ranked: Vec<_> = succeeded.collect();
        ranked.sort_by(|a, b| a.time().total_cmp(&b.time()));
        ranked
    }

    /// The fastest configuration with a right answer, if there is one.
    pub fn best(&self) -> Option<&Trial> {
        self.ranked().first().copied()
    }

    /// The other configurations that may be as fast as the best. Their time is within 3% of the
    /// best, or within what the scatter of the two sets of samples can explain.
    pub fn within_noise(&self) -> Vec<&Trial> {
        let ranked = self.ranked();
        let Some((best, others)) = ranked.split_first() else { return ranked };
        let floor = CLOCK_NOISE_MS.max(NOISE_BETWEEN_RUNS * best.time());
        let upwards = 2.0 * best.spread(0.5, 0.75);
        // However much its samples scatter, a configuration cannot be faster than its fastest call.
        let downwards = |other: &Trial| other.spread(0.0, 0.5).min(2.0 * other.spread(0.25, 0.5));
        let is_close =
            |other: &&Trial| other.time() - best.time() <= floor.max(upwards + downwards(other));
        others.iter().copied().filter(is_close).collect()
    }

    /// Warnings that bear on the results, such as a parameter that the source never uses.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>, rows: usize) -> fmt::Result {
        let ranked = self.ranked();
        let Some(best) = ranked.first() else { return writeln!(f, "No configuration succeeded.") };
        let mut header = vec!["rank".to_string()];
        header.extend(best.config.iter().map(|(name, _)| name.into()));
        header.extend(["time", "spread", "vs best"].map(String::from));
        header.extend(best.metrics.keys().cloned());
        let mut table = vec![header];
        for (index, trial) in ranked.iter().take(rows).enumerate() {
            let mut row = vec![(index + 1).to_string()];
            row.extend(trial.config.iter().map(|(_, value)| value.to_string()));
            let ratio = if trial.time() == best.time() { 1.0 } else { trial.time() / best.time() };
            row.extend([trial.time(), trial.spread(0.25, 0.75)].map(duration));
            row.push(format!("{ratio:.2}x"));
            let metric = |name| trial.metrics.get(name).map_or("-".into(), |x| format!("{x:.3}"));
            row.extend(best.metrics.keys().map(metric));
            table.push(row);
        }
        let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<_> = (0..table[0].len()).filter_map(width).collect();
        for row in &table {
            let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}"));
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  "))?;
        }
        write_rest(f, ranked.len(), rows)?;
        let (time, tried) = (duration(best.time()), self.trials.len());
        writeln!(f, "\nBest of {tried}: {} ({time})", best.config)?;
        match self.within_noise().len() {
            0 => Ok(()),
            1 => writeln!(f, "The lead is within noise: 1 other configuration may be as fast."),
            n => writeln!(f, "The lead is within noise: {n} other configurations may be as fast."),
        }
    }
}

fn write_rest(f: &mut fmt::Formatter<'_>, count: usize, shown: usize) -> fmt::Result {
    if count > shown { writeln!(f, "  and {} more", count - shown) } else { Ok(()) }
}

fn duration(ms: f64) -> String {
    match ms {
        ..1e-3 => format!("{:.0} ns", ms * 1e6),
        ..1.0 => format!("{:.2} us", ms * 1e3),
        ..1e3 => format!("{ms:.3} ms"),
        _ => format!("{:.3} s", ms / 1e3),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = f.precision().unwrap_or(DEFAULT_ROWS);
        self.write_table(f, rows)?;
        let failed = self.trials.iter().filter(|trial| trial.outcome.time().is_none());
        let failed: Vec<_> = failed.collect();
        if !failed.is_empty() {
            writeln!(f, "\n{} failed:", failed.len())?;
        }
        for Trial { config, outcome, .. } in failed.iter().take(rows) {
            let mut lines = outcome.message.lines();
            let cause =
                lines.clone().find(|line| line.contains("error:") || line.contains("Error:"));
            let cause = cause.or(lines.next()).unwrap_or("");
            writeln!(f, "  {config}: {}: {cause}", outcome.status)?;
        }
        write_rest(f, failed.len(), rows)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}"))
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Summary<'a> {
            best: Option<&'a Trial>,
            evaluations: usize,
            within_noise: Vec<&'a Config>,
            notes: &'a [String],
            results: &'a [Trial],
        }
        let summary = Summary {
            best: self.best(),
            evaluations: self.trials.len(),
            within_noise: self.within_noise().into_iter().map(|trial| &trial.config).collect(),
            notes: &self.notes,
            results: &self.trials,
        };
        summary.serialize(serializer)
    }
}
