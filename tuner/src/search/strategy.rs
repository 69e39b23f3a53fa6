//! Chooses which configurations come next.

use std::str::FromStr;

use super::guided::GuidedSearch;
use super::hyperparameters::ROUNDS_PER_BATCH;
use super::sampler::Sampler;
use crate::space::Point;
use crate::{Error, ErrorKind, Result, Space};

/// How a [`Tuner`](crate::Tuner) chooses configurations. None is ever chosen twice.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Learns a model of the times so far, and tries what it expects to improve on them most.
    #[default]
    Guided,
    /// In order, with the last parameter varying fastest.
    Exhaustive,
    /// In random order.
    Random,
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match &*name.trim().to_ascii_lowercase() {
            "guided" | "default" => Ok(Self::Guided),
            "exhaustive" | "brute_force" => Ok(Self::Exhaustive),
            "random" | "random_sample" => Ok(Self::Random),
            _ => {
                let message =
                    format!("`{name}` is not a strategy; choose guided, exhaustive or random");
                Err(Error::new(ErrorKind::Space, message))
            }
        }
    }
}

/// A [`Strategy`] with its state during one search.
pub struct Proposer<'a> {
    strategy: Strategy,
    sampler: Sampler<'a>,
    guided: Option<GuidedSearch>,
}

impl<'a> Proposer<'a> {
    pub fn new(strategy: Strategy, space: &'a Space, budget: usize, seed: u64) -> Self {
        let sampler = Sampler::new(space, seed);
        let guided = (strategy == Strategy::Guided).then(|| GuidedSearch::new(space, budget));
        Self { strategy, sampler, guided }
    }

    /// Proposes at most `limit` new points for a target that builds `width` at once. The list is
    /// empty if no further point can be found.
    pub fn propose(&mut self, width: usize, limit: usize) -> Result<Vec<Point>> {
        if let Some(guided) = &mut self.guided {
            return guided.propose(&mut self.sampler, width, limit);
        }
        let mut points = Vec::new();
        while points.len() < limit.min(width.saturating_mul(ROUNDS_PER_BATCH)) {
            let next = match self.strategy {
                Strategy::Exhaustive => {
                    self.sampler.space.listed().get(self.sampler.taken.len()).copied()
                }
                _ => self.sampler.draw()?,
            };
            let Some(point) = next else { break };
            self.sampler.taken.insert(point);
            points.push(point);
        }
        Ok(points)
    }

    /// Takes the time of a proposed point, or `None` if it failed.
    pub fn observe(&mut self, point: Point, time_ms: Option<f64>) {
        if let Some(guided) = &mut self.guided {
            guided.observe(self.sampler.space, point, time_ms);
        }
    }
}
