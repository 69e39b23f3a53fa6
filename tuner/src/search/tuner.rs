//! Runs a search: asks the strategy for configurations, and the cache or the target for outcomes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use wakeline::{emit, emit_with};

use super::strategy::{Proposer, Strategy};
use crate::events::{BeginTrial, BeginTuning, EndTrial, EndTuning, NewBest};
use crate::store::Cache;
use crate::{
    Config, Error, ErrorKind, Outcome, Report, Result, Space, Target, Trial, Value, python,
};

/// Searches a [`Space`] for the fastest configuration of a [`Target`].
///
/// ```
/// use wakeline_tuner::{Config, Outcome, Space, Tuner};
///
/// let space = Space::builder().parameter("x", 1..=40).parameter("y", 1..=40).build()?;
/// let mut bowl = |config: &Config| {
///     let [x, y] = ["x", "y"].map(|name| config.int::<i32>(name).unwrap());
///     Outcome::timed(vec![f64::from(100 + (x - 9).pow(2) + (y - 30).pow(2))])
/// };
/// let report = Tuner::new(&space).budget(60).seed(1).run(&mut bowl)?;
/// assert_eq!(report.trials().len(), 60);
/// assert!(report.best().unwrap().outcome.time_ms < Some(110.0));
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Tuner<'a> {
    space: &'a Space,
    strategy: Strategy,
    budget: Option<usize>,
    time_limit: Option<Duration>,
    seed: u64,
    cache: Option<PathBuf>,
    metrics: Vec<(String, String)>,
}

impl<'a> Tuner<'a> {
    /// A search of all of `space`.
    pub fn new(space: &'a Space) -> Self {
        let (strategy, metrics) = (Strategy::default(), Vec::new());
        Self { space, strategy, budget: None, time_limit: None, seed: 0, cache: None, metrics }
    }

    /// Sets how configurations are chosen.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Tries at most this many distinct, valid configurations. Failed and cached ones count.
    pub fn budget(self, evaluations: usize) -> Self {
        Self { budget: Some(evaluations), ..self }
    }

    /// Starts no further configuration after this long. The first one always runs.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Seeds the strategy. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stores each result in this file at once, and reuses the results that it already has.
    pub fn cache(self, path: impl Into<PathBuf>) -> Self {
        Self { cache: Some(path.into()), ..self }
    }

    /// Reports a Python formula over `time` (in ms), the parameters and the space's constants.
    pub fn metric(mut self, name: &str, formula: &str) -> Self {
        self.metrics.push((name.into(), formula.into()));
        self
    }

    /// Runs the search, and emits its [events](crate::events).
    ///
    /// # Errors
    /// `Space` for a budget of 0, or no limit on a space too large to list. `Expression` for a
    /// wrong metric. `Io` or `Format` for a cache that cannot be used. The errors of the target.
    pub fn run(&self, target: &mut (impl Target + ?Sized)) -> Result<Report> {
        let planned = self.planned()?;
        let mut names: Vec<_> = self.space.parameters().iter().map(|param| &*param.name).collect();
        names.push("time");
        for (_, formula) in &self.metrics {
            python::compile(formula, &names, self.space.constants())?;
        }
        let cache = match &self.cache {
            Some(path) => {
                let missing =
                    || Error::new(ErrorKind::Space, "a cache needs a target with a fingerprint");
                Some(Cache::open(path, &target.fingerprint()?.ok_or_else(missing)?)?)
            }
            None => None,
        };

        emit(BeginTuning { planned: planned as u64 });
        let mut search = Search { tuner: self, cache, trials: Vec::new(), best_ms: f64::INFINITY };
        let stopped_early = search.run(target, planned);
        emit(EndTuning { evaluations: search.trials.len() as u64 });

        let mut report = Report::new(search.trials, target.notes());
        report.notes.extend(stopped_early?.map(String::from));
        Ok(report)
    }

    /// How many configurations the search will try, unless it stops early.
    fn planned(&self) -> Result<usize> {
        let message = match (self.budget, self.space.count()) {
            (Some(0), _) => "the budget must be at least 1".into(),
            (None, None) if self.time_limit.is_none() => format!(
                "the space has {} candidates, too many to try them all; give a budget",
                self.space.candidates()
            ),
            (budget, count) => {
                return Ok(budget.unwrap_or(usize::MAX).min(count.unwrap_or(usize::MAX)));
            }
        };
        Err(Error::new(ErrorKind::Space, message))
    }

    fn metrics_of(&self, config: &Config, time_ms: f64) -> BTreeMap<String, f64> {
        let mut variables: Vec<_> =
            config.iter().map(|(name, value)| (name, value.clone())).collect();
        variables.push(("time", Value::Float(time_ms)));
        let metric = |(name, formula): &(String, String)| {
            let value = python::evaluate(formula, &variables, self.space.constants());
            Some((name.clone(), value.ok()?.as_float()?))
        };
        self.metrics.iter().filter_map(metric).collect()
    }
}

/// The state of a running search.
struct Search<'a> {
    tuner: &'a Tuner<'a>,
    cache: Option<Cache>,
    trials: Vec<Trial>,
    best_ms: f64,
}

impl Search<'_> {
    /// Returns why it tried fewer configurations than planned, if it did.
    fn run(
        &mut self,
        target: &mut (impl Target + ?Sized),
        planned: usize,
    ) -> Result<Option<&'static str>> {
        let Tuner { space, strategy, time_limit, seed, .. } = *self.tuner;
        let start = Instant::now();
        // When everything gets tried, the order cannot matter and a model would only cost time.
        let tries_all = space.count() == Some(planned) && time_limit.is_none();
        let strategy =
            if tries_all && strategy == Strategy::Guided { Strategy::Exhaustive } else { strategy };
        let mut proposer = Proposer::new(strategy, space, planned, seed);

        while self.trials.len() < planned {
            let points = proposer.propose(target.width().max(1), planned - self.trials.len())?;
            if points.is_empty() {
                return Ok(Some("the search found no further valid configuration"));
            }
            let configs: Vec<_> = points.iter().map(|&point| space.config(point)).collect();
            let lookup =
                |config| self.cache.as_ref()?.get(config).filter(|old| target.trusts(old)).cloned();
            let cached: Vec<_> = configs.iter().map(lookup).collect();
            let missing = configs.iter().zip(&cached).filter(|(_, cached)| cached.is_none());
            let missing: Vec<_> = missing.map(|(config, _)| config.clone()).collect();
            if !missing.is_empty() {
                target.prepare(&missing)?;
            }
            for ((point, config), cached) in points.into_iter().zip(configs).zip(cached) {
                proposer.observe(point, self.try_one(target, config, cached)?);
                if self.trials.len() < planned
                    && time_limit.is_some_and(|limit| start.elapsed() >= limit)
                {
                    return Ok(Some("the search stopped at its time limit"));
                }
            }
        }
        Ok(None)
    }

    /// Records one trial, and returns its time if it succeeded.
    fn try_one(
        &mut self,
        target: &mut (impl Target + ?Sized),
        config: Config,
        from_cache: Option<Outcome>,
    ) -> Result<Option<f64>> {
        let (index, cached) = (self.trials.len() as u64, from_cache.is_some());
        emit_with(|| BeginTrial { index, config: config.to_string().into() });
        let outcome = from_cache.map_or_else(|| target.evaluate(&config), Ok)?;
        if !cached && let Some(cache) = &mut self.cache {
            cache.put(&config, &outcome)?;
        }
        let time_ms = outcome.time();
        emit(EndTrial { index, status: outcome.status, time_ms, cached });
        if let Some(time_ms) = time_ms.filter(|&time| time < self.best_ms) {
            self.best_ms = time_ms;
            emit_with(|| NewBest { config: config.to_string().into(), time_ms });
        }
        let metrics = time_ms.map(|time| self.tuner.metrics_of(&config, time)).unwrap_or_default();
        self.trials.push(Trial { config, outcome, metrics, cached });
        Ok(time_ms)
    }
}
