//! Finds the first pair of keys in a range that reaches two thresholds, as `if lo <= x && x <= hi` asks.
//!
//! It is a segment tree. Each node has the *staircase* of its pairs: those that no other pair beats in both keys.
//! If any pair of a node reaches both thresholds, then one of its staircase does, and a binary search finds that.

use std::ops::Range;

/// How many pairs a node of the lowest level has. They are simply tried in turn.
const PAIRS_PER_LEAF: usize = 32;

pub(super) struct Staircases {
    keys: [Vec<u64>; 2],
    /// For each level and node, the indices of its staircase. Their first keys fall, and their second keys rise.
    levels: Vec<Vec<Vec<u32>>>,
}

impl Staircases {
    pub fn new(keys: [Vec<u64>; 2]) -> Self {
        let staircase = |mut indices: Vec<u32>| {
            // Two staircases are two sorted runs, which this sort merges in linear time.
            indices.sort_by_key(|&index| [0, 1].map(|side| !keys[side][index as usize]));
            let mut highest = None;
            indices.retain(|&index| {
                let key = Some(keys[1][index as usize]);
                key > highest && {
                    highest = key;
                    true
                }
            });
            indices.shrink_to_fit();
            indices
        };
        let all = Vec::from_iter(0..keys[0].len() as u32);
        let mut levels =
            vec![Vec::from_iter(all.chunks(PAIRS_PER_LEAF).map(|it| staircase(it.to_vec())))];
        while let Some(level) = levels.last().filter(|level| level.len() > 1) {
            levels.push(level.chunks(2).map(|halves| staircase(halves.concat())).collect());
        }
        Self { keys, levels }
    }

    pub fn first(&self, range: Range<usize>, least: [u64; 2]) -> Option<usize> {
        let reaches = |&index: &usize| (0..2).all(|side| self.keys[side][index] >= least[side]);
        let has_one = |level: usize, node: usize| {
            let stairs = &self.levels[level][node];
            let wide = stairs.partition_point(|&index| self.keys[0][index as usize] >= least[0]);
            wide > 0 && reaches(&(stairs[wide - 1] as usize))
        };
        // It climbs while the nodes have no such pair, and descends into the first that has.
        let (mut level, mut node) = (0, range.start / PAIRS_PER_LEAF);
        while (node << level) * PAIRS_PER_LEAF < range.end {
            if has_one(level, node) {
                if level > 0 {
                    (level, node) = (level - 1, 2 * node);
                    continue;
                }
                let own = range.start.max(node * PAIRS_PER_LEAF)
                    ..range.end.min((node + 1) * PAIRS_PER_LEAF);
                if let Some(index) = own.into_iter().find(reaches) {
                    return Some(index);
                }
            }
            node += 1;
            while node % 2 == 0 && level + 1 < self.levels.len() {
                (level, node) = (level + 1, node / 2);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Staircases;

    #[test]
    fn it_finds_what_a_loop_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [1, 31, 32, 33, 100, 1000] {
            let lows = Vec::from_iter((0..len).map(|_| rng.u64(..200)));
            let highs = Vec::from_iter(lows.iter().map(|low| 200 - low + rng.u64(..3)));
            let staircases = Staircases::new([lows.clone(), highs.clone()]);
            for _ in 0..2000 {
                let (range, low) = (rng.usize(..len)..rng.usize(..=len), rng.u64(..200));
                let high = 198 - low.min(198) + rng.u64(..6);
                let expected = range.clone().find(|&at| lows[at] >= low && highs[at] >= high);
                assert_eq!(staircases.first(range, [low, high]), expected);
            }
        }
    }
}
