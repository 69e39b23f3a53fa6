//! Which elements of a scratch array each lane holds in its registers.
//!
//! A lane that holds many elements of a matrix gets a block that is as square as can be. A phase
//! that reads one value for each row and one for each column, as a matrix product does, then loads
//! the fewest. The block is made of short runs, which the driver can load in one instruction.

use super::survey::count;
use crate::ir::Value;
use crate::tuning::{BLOCK_RUN, MIN_BLOCK_ITEMS};

pub(super) struct Blocks(Vec<Axis>);

#[derive(Clone, Copy)]
struct Axis {
    extent: u32,
    /// Among how many lanes the axis is shared out.
    lanes: u32,
    /// How many neighbouring coordinates go to one lane.
    run: u32,
}

impl Axis {
    fn items(self) -> u32 {
        self.extent.div_ceil(self.lanes)
    }
}

impl Blocks {
    pub fn new(extents: &[u32], lanes: u32) -> Self {
        let mut axes =
            Vec::from_iter(extents.iter().map(|&extent| Axis { extent, lanes: 1, run: 1 }));
        let is_square = axes.len() > 1 && count(extents) >= u64::from(MIN_BLOCK_ITEMS * lanes);
        for _ in 0..lanes.ilog2() {
            // Of equals this takes the last axis, whose neighbours are neighbours in memory too.
            let need =
                |axis: &&mut Axis| if is_square { axis.items() } else { axis.items().min(2) };
            axes.iter_mut().max_by_key(need).expect("there is an axis").lanes *= 2;
        }
        for axis in axes.iter_mut().filter(|it| is_square && it.items().is_multiple_of(BLOCK_RUN)) {
            axis.run = BLOCK_RUN;
        }
        Self(axes)
    }

    /// How many elements each lane has room for.
    pub fn items(&self) -> usize {
        self.0.iter().map(|axis| axis.items() as usize).product()
    }

    /// Whether all of that room is used.
    pub fn has_no_gaps(&self) -> bool {
        self.0.iter().all(|axis| axis.extent.is_multiple_of(axis.lanes))
    }

    /// The `U32` coordinates of each element of a lane. Some may lie outside the array.
    pub fn indices(&self, mut lane: Value) -> Vec<Vec<Value>> {
        let mut indices = vec![Vec::new()];
        for &axis in self.0.iter().rev() {
            let first = lane % axis.lanes * axis.run;
            lane = lane / axis.lanes;
            let offsets =
                (0..axis.items()).map(|at| at / axis.run * axis.run * axis.lanes + at % axis.run);
            let coordinates = offsets.map(|offset| first + offset);
            let with = |first| indices.iter().map(move |rest| [&[first], &rest[..]].concat());
            indices = coordinates.flat_map(with).collect();
        }
        indices
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_element_goes_to_exactly_one_lane() {
        for extents in [&[1][..], &[37], &[128, 128], &[33, 70], &[5, 1], &[3, 16, 9], &[0, 4]] {
            for lanes in [1, 2, 32, 256] {
                let blocks = Blocks::new(extents, lanes);
                let mut held: Vec<Vec<u32>> = Vec::new();
                for lane in 0..lanes {
                    let indices = blocks.indices(Value::u32(lane));
                    assert_eq!(indices.len(), blocks.items());
                    let known = |index: &Vec<Value>| {
                        index.iter().map(|it| it.known().unwrap() as u32).collect()
                    };
                    held.extend(indices.iter().map(known));
                }
                held.retain(|index| index.iter().zip(extents).all(|(at, extent)| at < extent));
                assert_eq!(held.len() as u64, count(extents), "{extents:?} on {lanes}");
                held.sort();
                held.dedup();
                assert_eq!(held.len() as u64, count(extents), "{extents:?} on {lanes}");
            }
        }
    }
}
