//! Draws random points of a space that have not been proposed yet.

use std::collections::HashSet;

use fastrand::Rng;

use super::hyperparameters::MAX_REPEATED_DRAWS;
use crate::space::Point;
use crate::{Result, Space};

pub struct Sampler<'a> {
    pub space: &'a Space,
    pub random: Rng,
    /// The points that have been proposed.
    pub taken: HashSet<Point>,
    /// Set once sampling an unlisted space has failed, since each further try would take as long.
    gave_up: bool,
}

impl<'a> Sampler<'a> {
    pub fn new(space: &'a Space, seed: u64) -> Self {
        Self { space, random: Rng::with_seed(seed), taken: HashSet::new(), gave_up: false }
    }

    /// A random point that is not taken. Drawing a point does not take it.
    pub fn draw(&mut self) -> Result<Option<Point>> {
        for _ in 0..MAX_REPEATED_DRAWS {
            let sample = if self.gave_up { None } else { self.space.sample(&mut self.random)? };
            match sample {
                Some(point) if self.taken.contains(&point) => {}
                Some(point) => return Ok(Some(point)),
                None => break,
            }
        }
        self.gave_up = self.space.count().is_none();
        let listed = self.space.listed();
        let (before, after) = listed.split_at(self.random.usize(..listed.len()));
        Ok(after.iter().chain(before).copied().find(|point| !self.taken.contains(point)))
    }

    pub fn draw_many(&mut self, count: usize) -> Result<Vec<Point>> {
        (0..count).map_while(|_| self.draw().transpose()).collect()
    }
}
