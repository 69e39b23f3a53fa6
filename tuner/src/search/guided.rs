//! The default strategy: Bayesian optimisation.
//!
//! After an initial sample, each round fits a Gaussian process to the results so far, and proposes
//! the points with the highest expected improvement.
//!
//! The model is fitted to ranks and not to times, because times span orders of magnitude and some
//! configurations fail. With ranks, a few very slow configurations cannot flatten the differences
//! among the fast ones, and a failure is simply last. Taking the logarithm of the rank makes the
//! model most exact among the best configurations.
//!
//! A round rates only neighbours of the best points, mutants of them and random draws. So a space
//! that is too large to list is searched in the same way as a small one.

use std::collections::BTreeSet;

use super::features::Features;
use super::gaussian_process::{Covariance, expected_improvement};
use super::hyperparameters::*;
use super::sampler::Sampler;
use crate::space::Point;
use crate::statistics::standard_deviation;
use crate::{Result, Space};

/// A point with its features.
struct EncodedPoint {
    point: Point,
    coordinates: Vec<f32>,
    misalignment: f64,
}

pub struct GuidedSearch {
    features: Features,
    covariance: Covariance,
    budget: usize,
    /// The results so far, fastest first. The time of a failure is infinite.
    seen: Vec<(f64, EncodedPoint)>,
}

impl GuidedSearch {
    pub fn new(space: &Space, budget: usize) -> Self {
        let features = Features::new(space.parameters());
        Self {
            covariance: Covariance::new(&features.weights()),
            features,
            budget,
            seen: Vec::new(),
        }
    }

    fn encode(&self, space: &Space, point: Point) -> EncodedPoint {
        let row = space.row(point);
        let coordinates = self.features.coordinates(&row);
        EncodedPoint { point, coordinates, misalignment: self.features.misalignment(&row) }
    }

    pub fn observe(&mut self, space: &Space, point: Point, time_ms: Option<f64>) {
        let time = time_ms.unwrap_or(f64::INFINITY);
        let rank = self.seen.partition_point(|(other, _)| *other <= time);
        self.seen.insert(rank, (time, self.encode(space, point)));
    }

    pub fn propose(
        &mut self,
        sampler: &mut Sampler,
        width: usize,
        limit: usize,
    ) -> Result<Vec<Point>> {
        let width = width.min(self.budget.div_ceil(MIN_ROUNDS).max(2)).min(limit);
        if self.seen.len() < INITIAL_SAMPLE.min(self.budget.div_ceil(INITIAL_BUDGET_PARTS))
            || self.seen[0].0.is_infinite()
        {
            return (0..width).filter_map(|_| self.initial_point(sampler).transpose()).collect();
        }
        let count = if self.seen.len() > MAX_FITTED {
            width.max(self.seen.len() / RESULTS_PER_PROPOSAL).min(limit)
        } else {
            width
        };
        let shortlist = self.shortlist(sampler)?.into_iter();
        let shortlist: Vec<_> = shortlist.map(|point| self.encode(sampler.space, point)).collect();

        let ranks = fitted_ranks(self.seen.len());
        let points: Vec<_> = ranks.iter().map(|&rank| &self.seen[rank].1.coordinates[..]).collect();
        let mut scores: Vec<_> = ranks.iter().map(|&rank| self.score(rank)).collect();
        let (best, penalty) = (scores[0], MISALIGNMENT_PENALTY * standard_deviation(&scores));
        // The model learns the scores without the expected penalty, and predictions get it back.
        for (score, &rank) in scores.iter_mut().zip(&ranks) {
            *score += penalty * self.seen[rank].1.misalignment;
        }
        if self.seen.len() < SETTLED_AFTER || self.seen.len().is_multiple_of(2) || count > 1 {
            self.covariance.learn(&points, &scores);
        }

        let mut model = self.covariance.fit(&points, &scores);
        let mut open: Vec<_> = shortlist.iter().map(|option| (0.0, option)).collect();
        let mut chosen = Vec::new();
        while chosen.len() < count {
            // The points are rated again after each choice, so that a batch does not cluster.
            if chosen.len() < width {
                for (gain, option) in &mut open {
                    let (mean, deviation) = model.predict(&option.coordinates);
                    *gain = expected_improvement(
                        mean - penalty * option.misalignment - best,
                        deviation,
                    );
                }
                open.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            let Some((_, option)) = open.pop() else { break };
            model.add(&option.coordinates);
            chosen.push(option.point);
        }
        sampler.taken.extend(&chosen);
        Ok(chosen)
    }

    /// The score of a result; higher is better. Equal times share the middle of their ranks.
    fn score(&self, rank: usize) -> f64 {
        let time = self.seen[rank].0;
        let first = self.seen.partition_point(|(other, _)| *other < time);
        let last = self.seen.partition_point(|(other, _)| *other <= time) - 1;
        -((first + last) as f64 / 2.0 + RANK_OFFSET).ln()
    }

    /// Takes one point for the initial sample: of a few random points, the one that shares the
    /// fewest values with those already taken.
    fn initial_point(&self, sampler: &mut Sampler) -> Result<Option<Point>> {
        let space = sampler.space;
        let avoided = sampler.taken.iter().filter(|_| sampler.taken.len() <= MAX_FITTED);
        let avoided: Vec<_> = avoided.take(MAX_FITTED).map(|&point| space.row(point)).collect();
        let cost = |point: Point| {
            let row = space.row(point);
            let overlap = |other: &Vec<usize>| {
                let pairs = row.iter().zip(other).zip(space.parameters());
                pairs.filter(|((a, b), param)| a == b && param.values.len() > 1).count().pow(2)
            };
            let mean =
                avoided.iter().map(overlap).sum::<usize>() as f64 / avoided.len().max(1) as f64;
            (mean + INITIAL_MISALIGNMENT_PENALTY * self.features.misalignment(&row), point)
        };
        let drawn = sampler.draw_many(DRAWS_PER_INITIAL_POINT)?.into_iter();
        let point = drawn.map(cost).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point);
        sampler.taken.extend(point);
        Ok(point)
    }

    /// The valid, untried points for the model to rate.
    fn shortlist(&self, sampler: &mut Sampler) -> Result<BTreeSet<Point>> {
        let (space, random) = (sampler.space, &mut sampler.random);
        let mut nearby = BTreeSet::new();
        for (_, leader) in self.seen.iter().take(LEADERS) {
            for (param, index) in space.parameters().iter().zip(space.row(leader.point)) {
                let count = param.values.len();
                let stride = count.div_ceil(NEIGHBOURS_PER_PARAMETER);
                let values = (random.usize(..stride)..count).step_by(stride);
                let adjacent =
                    index.saturating_sub(ADJACENT_VALUES)..count.min(index + ADJACENT_VALUES + 1);
                let base = leader.point - param.stride * index as Point;
                nearby.extend(
                    values.chain(adjacent).map(|value| base + param.stride * value as Point),
                );
            }
        }
        let free =
            space.parameters().iter().enumerate().filter(|(_, param)| param.values.len() > 1);
        let free: Vec<_> = free.collect();
        for _ in 0..MUTANTS {
            let mut row =
                space.row(self.seen[random.usize(..self.seen.len().min(PARENTS))].1.point);
            for _ in 0..random.usize(CHANGES_PER_MUTANT) {
                if let Some(&(parameter, param)) = random.choice(&free) {
                    row[parameter] = random.usize(..param.values.len());
                }
            }
            nearby.insert(space.point(&row));
        }

        let mut shortlist = BTreeSet::from_iter(sampler.draw_many(RANDOM_POINTS)?);
        for point in nearby {
            if !sampler.taken.contains(&point) && space.contains(point)? {
                shortlist.insert(point);
            }
        }
        Ok(shortlist)
    }
}

/// The ranks to fit the model to: all `count` of them, or the best and an even sample of the rest.
fn fitted_ranks(count: usize) -> Vec<usize> {
    let best = count.min(MAX_FITTED / 2);
    (0..best).chain((best..count).step_by((count - best).div_ceil(MAX_FITTED / 2).max(1))).collect()
}
