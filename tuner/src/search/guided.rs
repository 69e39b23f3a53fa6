//! The default strategy: Bayesian optimisation over the neighbours of the best configurations and
//! a random sample of the rest.
//!
//! The model is fitted to ranks, not times. So a few very slow configurations cannot flatten the
//! differences among the fast ones, and a failure is simply last.

use std::collections::BTreeSet;

use super::features::Features;
use super::model::{Kernel, expected_gain};
use super::untried::Untried;
use crate::space::Point;
use crate::{Result, Space};

/// Configurations tried before the model is used, and the random draws behind each.
const OPENING: usize = 12;
const DRAWS_PER_OPENING: usize = 20;
/// A score is minus the logarithm of the rank plus this, which stretches the top of the ranking.
const RANK_OFFSET: f64 = 4.0;
/// The head start of powers of two: in standard deviations of the scores, and in the opening.
const ODDNESS_PENALTY: f64 = 0.6;
const OPENING_ODDNESS_PENALTY: f64 = 3.0;

/// The candidates: one change to any of the leaders, several to one of the parents, and strangers.
const LEADERS: usize = 4;
const NEIGHBOURS_PER_PARAMETER: usize = 64;
const PARENTS: usize = 8;
const MUTANTS: usize = 150;
const STRANGERS: usize = 100;

/// A fit costs the cube of its points, so a long search thins them out and fits less often.
const MAX_FITTED: usize = 160;
/// Rounds in which the model must get to learn, however many builds could run at once.
const LEAST_ROUNDS: usize = 12;

struct Described {
    point: Point,
    coordinates: Vec<f32>,
    oddness: f64,
}

pub struct Guide {
    features: Features,
    kernel: Kernel,
    budget: usize,
    /// Fastest first. A failure's time is infinite.
    seen: Vec<(f64, Described)>,
}

impl Guide {
    pub fn new(space: &Space, budget: usize) -> Self {
        let features = Features::new(space.parameters());
        Self { kernel: Kernel::new(&features.weights()), features, budget, seen: Vec::new() }
    }

    fn describe(&self, space: &Space, point: Point) -> Described {
        let row = space.row(point);
        Described {
            point,
            coordinates: self.features.coordinates(&row),
            oddness: self.features.oddness(&row),
        }
    }

    pub fn observe(&mut self, space: &Space, point: Point, time_ms: Option<f64>) {
        let time = time_ms.unwrap_or(f64::INFINITY);
        let rank = self.seen.partition_point(|(other, _)| *other <= time);
        self.seen.insert(rank, (time, self.describe(space, point)));
    }

    pub fn propose(
        &mut self,
        untried: &mut Untried,
        width: usize,
        limit: usize,
    ) -> Result<Vec<Point>> {
        let width = width.min(self.budget.div_ceil(LEAST_ROUNDS).max(2)).min(limit);
        if self.seen.len() < OPENING.min(self.budget.div_ceil(3)) || self.seen[0].0.is_infinite() {
            return (0..width).filter_map(|_| self.spread(untried).transpose()).collect();
        }
        let count = if self.seen.len() > MAX_FITTED {
            width.max(self.seen.len() / 40).min(limit)
        } else {
            width
        };
        let candidates = self.candidates(untried)?.into_iter();
        let candidates: Vec<_> =
            candidates.map(|point| self.describe(untried.space, point)).collect();

        let ranks = fitted_ranks(self.seen.len());
        let points: Vec<_> = ranks.iter().map(|&rank| &self.seen[rank].1.coordinates[..]).collect();
        let mut scores: Vec<_> = ranks.iter().map(|&rank| self.score(rank)).collect();
        let (best, penalty) = (scores[0], ODDNESS_PENALTY * deviation(&scores));
        scores
            .iter_mut()
            .zip(&ranks)
            .for_each(|(score, &rank)| *score += penalty * self.seen[rank].1.oddness);
        if self.seen.len() < 40 || self.seen.len().is_multiple_of(2) || count > 1 {
            self.kernel.learn(&points, &scores);
        }

        let mut model = self.kernel.fit(&points, &scores);
        let mut open: Vec<_> = candidates.iter().map(|candidate| (0.0, candidate)).collect();
        let mut chosen = Vec::new();
        while chosen.len() < count {
            // Within one batch, each choice makes its surroundings less worth trying.
            if chosen.len() < width {
                for (gain, candidate) in &mut open {
                    let (mean, deviation) = model.predict(&candidate.coordinates);
                    *gain = expected_gain(mean - penalty * candidate.oddness - best, deviation);
                }
                open.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            let Some((_, candidate)) = open.pop() else { break };
            model.add(&candidate.coordinates);
            chosen.push(candidate.point);
        }
        untried.taken.extend(&chosen);
        Ok(chosen)
    }

    /// Equal times, as of all failures, share the middle of their ranks.
    fn score(&self, rank: usize) -> f64 {
        let time = self.seen[rank].0;
        let first = self.seen.partition_point(|(other, _)| *other < time);
        let last = self.seen.partition_point(|(other, _)| *other <= time) - 1;
        -((first + last) as f64 / 2.0 + RANK_OFFSET).ln()
    }

    /// Takes, of a few random points, the one that shares the fewest values with those taken.
    fn spread(&self, untried: &mut Untried) -> Result<Option<Point>> {
        let space = untried.space;
        let avoided = untried.taken.iter().filter(|_| untried.taken.len() <= MAX_FITTED);
        let avoided: Vec<_> = avoided.take(MAX_FITTED).map(|&point| space.row(point)).collect();
        let cost = |point: Point| {
            let row = space.row(point);
            let overlap = |other: &Vec<usize>| {
                let pairs = row.iter().zip(other).zip(space.parameters());
                pairs.filter(|((a, b), of)| a == b && of.values.len() > 1).count().pow(2)
            };
            let mean =
                avoided.iter().map(overlap).sum::<usize>() as f64 / avoided.len().max(1) as f64;
            (mean + OPENING_ODDNESS_PENALTY * self.features.oddness(&row), point)
        };
        let drawn = untried.draw_many(DRAWS_PER_OPENING)?.into_iter();
        let point = drawn.map(cost).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point);
        untried.taken.extend(point);
        Ok(point)
    }

    fn candidates(&self, untried: &mut Untried) -> Result<BTreeSet<Point>> {
        let (space, random) = (untried.space, &mut untried.random);
        let mut nearby = BTreeSet::new();
        for (_, leader) in self.seen.iter().take(LEADERS) {
            for (of, index) in space.parameters().iter().zip(space.row(leader.point)) {
                let count = of.values.len();
                let stride = count.div_ceil(NEIGHBOURS_PER_PARAMETER);
                let values = (random.usize(..stride)..count).step_by(stride);
                let adjacent = index.saturating_sub(2)..count.min(index + 3);
                let base = leader.point - of.stride * index as Point;
                nearby
                    .extend(values.chain(adjacent).map(|value| base + of.stride * value as Point));
            }
        }
        let free = space.parameters().iter().enumerate().filter(|(_, of)| of.values.len() > 1);
        let free: Vec<_> = free.collect();
        for _ in 0..MUTANTS {
            let mut row =
                space.row(self.seen[random.usize(..self.seen.len().min(PARENTS))].1.point);
            for _ in 0..random.usize(2..=4) {
                if let Some(&(parameter, of)) = random.choice(&free) {
                    row[parameter] = random.usize(..of.values.len());
                }
            }
            nearby.insert(space.point(&row));
        }

        let mut candidates = BTreeSet::from_iter(untried.draw_many(STRANGERS)?);
        for point in nearby {
            if !untried.taken.contains(&point) && space.contains(point)? {
                candidates.insert(point);
            }
        }
        Ok(candidates)
    }
}

/// All of `count` ranks, or the best and an even sample of the rest.
fn fitted_ranks(count: usize) -> Vec<usize> {
    let best = count.min(MAX_FITTED / 2);
    (0..best).chain((best..count).step_by((count - best).div_ceil(MAX_FITTED / 2).max(1))).collect()
}

fn deviation(numbers: &[f64]) -> f64 {
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    (numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>() / numbers.len() as f64)
        .sqrt()
}
