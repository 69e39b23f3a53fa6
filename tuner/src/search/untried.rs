//! The points of a space that have not been proposed yet.

use std::collections::HashSet;

use fastrand::Rng;

use crate::space::Point;
use crate::{Result, Space};

/// After this many draws in a row of points that are taken, the list is searched instead.
const MAX_REPEATS: usize = 200;

pub struct Untried<'a> {
    pub space: &'a Space,
    pub random: Rng,
    pub taken: HashSet<Point>,
    /// Set once sampling has given up, since each try costs the same long search.
    is_barren: bool,
}

impl<'a> Untried<'a> {
    pub fn new(space: &'a Space, seed: u64) -> Self {
        Self { space, random: Rng::with_seed(seed), taken: HashSet::new(), is_barren: false }
    }

    /// A random one, which stays untried.
    pub fn draw(&mut self) -> Result<Option<Point>> {
        for _ in 0..MAX_REPEATS {
            match (!self.is_barren)
                .then(|| self.space.sample(&mut self.random))
                .transpose()?
                .flatten()
            {
                Some(point) if self.taken.contains(&point) => {}
                Some(point) => return Ok(Some(point)),
                None => break,
            }
        }
        self.is_barren = self.space.count().is_none();
        let listed = self.space.listed();
        let (before, after) = listed.split_at(self.random.usize(..listed.len()));
        Ok(after.iter().chain(before).copied().find(|point| !self.taken.contains(point)))
    }

    pub fn draw_many(&mut self, count: usize) -> Result<Vec<Point>> {
        (0..count).map_while(|_| self.draw().transpose()).collect()
    }
}
