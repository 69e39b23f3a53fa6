//! Chooses which configurations come next.

use std::str::FromStr;

use super::guided::Guide;
use super::untried::Untried;
use crate::space::Point;
use crate::{Error, ErrorKind, Result, Space};

/// Rounds of builds in one batch when the choice does not depend on results. More keep the cores
/// busier; fewer lose less work to a kill.
const ROUNDS_PER_BATCH: usize = 8;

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

pub struct Proposer<'a> {
    strategy: Strategy,
    untried: Untried<'a>,
    guide: Option<Guide>,
}

impl<'a> Proposer<'a> {
    pub fn new(strategy: Strategy, space: &'a Space, budget: usize, seed: u64) -> Self {
        let untried = Untried::new(space, seed);
        let guide = (strategy == Strategy::Guided).then(|| Guide::new(space, budget));
        Self { strategy, untried, guide }
    }

    /// At most `limit` new points for a target that builds `width` at once; none if it finds none.
    pub fn propose(&mut self, width: usize, limit: usize) -> Result<Vec<Point>> {
        if let Some(guide) = &mut self.guide {
            return guide.propose(&mut self.untried, width, limit);
        }
        let mut points = Vec::new();
        while points.len() < limit.min(width.saturating_mul(ROUNDS_PER_BATCH)) {
            let next = match self.strategy {
                Strategy::Exhaustive => {
                    self.untried.space.listed().get(self.untried.taken.len()).copied()
                }
                _ => self.untried.draw()?,
            };
            let Some(point) = next else { break };
            self.untried.taken.insert(point);
            points.push(point);
        }
        Ok(points)
    }

    /// Takes the time of a proposed point, or `None` if it failed.
    pub fn observe(&mut self, point: Point, time_ms: Option<f64>) {
        if let Some(guide) = &mut self.guide {
            guide.observe(self.untried.space, point, time_ms);
        }
    }
}
