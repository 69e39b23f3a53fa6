//! Finds the first key in a range that is at least some threshold, in logarithmic time.

use std::ops::Range;

use wakeline_core::internal::growth;

/// How many keys of one level are summed up by one of the next. Eight fill a cache line.
const FAN_OUT: usize = 8;

pub(super) struct Maxima {
    /// The keys, then the greatest of each eight of those, and so on.
    levels: Vec<Vec<u64>>,
    /// For each key, the greatest from there to the end of its group. Most queries of a pattern that must not
    /// match have no answer, and this tells so at once.
    to_end: Vec<u64>,
}

impl Maxima {
    /// A query's range always runs to the end of one of the `groups`.
    pub fn new(keys: Vec<u64>, groups: impl Iterator<Item = Range<usize>>) -> Self {
        let mut to_end = growth::filled(0, keys.len());
        for group in groups {
            let mut greatest = 0;
            for place in group.rev() {
                greatest = keys[place].max(greatest);
                to_end[place] = greatest;
            }
        }
        let mut levels = vec![keys];
        while let Some(level) = levels.last().filter(|level| level.len() > FAN_OUT) {
            levels.push(
                level.chunks(FAN_OUT).map(|keys| keys.iter().copied().fold(0, u64::max)).collect(),
            );
        }
        Self { levels, to_end }
    }

    #[inline]
    pub fn first(&self, range: Range<usize>, least: u64) -> Option<usize> {
        (!range.is_empty() && self.to_end[range.start] >= least)
            .then(|| self.find(range.start, least))
    }

    /// There is such a key.
    fn find(&self, mut index: usize, least: u64) -> usize {
        let mut level = 0;
        while self.levels[level][index] < least {
            index += 1;
            if index.is_multiple_of(FAN_OUT) {
                (index, level) = (index / FAN_OUT, level + 1);
            }
        }
        for keys in self.levels[..level].iter().rev() {
            index *= FAN_OUT;
            while keys[index] < least {
                index += 1;
            }
        }
        index
    }
}
