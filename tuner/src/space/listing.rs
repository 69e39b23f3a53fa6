//! Lists the valid points of a space, by a depth-first walk over its parameters.
//!
//! Listing is fast for three reasons. The [`Plan`] tests each restriction as early as it can. The
//! values of a parameter that pass depend only on the earlier parameters that its tests name, so
//! they are memoised for each combination of those. And a point is one integer, so all points below
//! the last test are a plain range.

use super::parameter::{Parameter, Point};
use super::plan::{Plan, Walk};
use crate::Result;
use crate::limits::{MAX_LISTED, MAX_LISTING_STEPS, MEMO_SLOTS};

/// Returns the first valid points in order, and whether those are all of them.
pub fn list(plan: &Plan, parameters: &[Parameter]) -> Result<(Vec<Point>, bool)> {
    let last_tested = plan.levels.iter().rposition(|level| !level.tests.is_empty()).unwrap_or(0);
    let count = |parameter: usize| parameters[parameter].values.len() as Point;
    let memo = |parameter: usize| {
        let earlier = plan.levels[parameter + 1].inputs.range(..parameter);
        let inputs = earlier.map(|&input| (input, count(input))).collect();
        Memo { inputs, answers: vec![(None, Vec::new()); MEMO_SLOTS] }
    };
    let mut listing = Listing {
        walk: plan.walk(parameters),
        last_tested,
        free: (last_tested..parameters.len()).map(count).product(),
        points: Vec::new(),
        steps_left: MAX_LISTING_STEPS,
        row: vec![0; parameters.len()],
        memos: (0..last_tested).map(memo).collect(),
    };
    let complete = !listing.walk.enter(0)? || listing.descend(0, 0)?;
    Ok((listing.points, complete))
}

/// The values of one parameter that passed, for recent combinations of the earlier ones.
struct Memo {
    /// Each earlier parameter that the tests name, and how many values it has.
    inputs: Vec<(usize, Point)>,
    /// In each slot, a combination of those parameters and the indices of the values that passed.
    answers: Vec<(Option<Point>, Vec<usize>)>,
}

struct Listing<'a> {
    walk: Walk<'a>,
    /// The deepest level that has a test.
    last_tested: usize,
    /// How many combinations the parameters after the last test have. All of those are valid.
    free: Point,
    points: Vec<Point>,

    steps_left: u64,
    row: Vec<usize>,
    memos: Vec<Memo>,
}

impl Listing<'_> {
    /// Lists the points that share their first `level` digits with `base`. Returns false if a limit
    /// stops the listing.
    fn descend(&mut self, level: usize, base: Point) -> Result<bool> {
        if level == self.last_tested {
            return Ok(self.list_below(base));
        }
        let param = &self.walk.parameters[level];
        let Memo { inputs, answers } = &mut self.memos[level];
        let key =
            inputs.iter().fold(0, |key, &(input, count)| key * count + self.row[input] as Point);
        let slot = key as usize % MEMO_SLOTS;
        let (known, passing) = &mut answers[slot];
        let mut steps = 0;
        if known.replace(key) != Some(key) {
            passing.clear();
            for index in 0..param.values.len() {
                self.walk.set(level, index);
                if self.walk.passes(level + 1)? {
                    passing.push(index);
                }
            }
            steps = param.values.len();
        }
        let count = passing.len();
        let Some(left) = self.steps_left.checked_sub((steps + count) as u64) else {
            return Ok(false);
        };
        self.steps_left = left;

        for at in 0..count {
            let index = self.memos[level].answers[slot].1[at];
            let point = base + param.stride * index as Point;
            let complete = if level + 1 == self.last_tested {
                self.list_below(point)
            } else {
                self.row[level] = index;
                self.walk.set(level, index);
                self.walk.compute_parts(level + 1);
                self.descend(level + 1, point)?
            };
            if !complete {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline]
    fn list_below(&mut self, base: Point) -> bool {
        let room = MAX_LISTED - self.points.len();
        let count = self.free.min(room as Point) as usize;
        self.points.extend((0..count).map(|step| base + step as Point));
        self.free <= room as Point
    }
}
