//! Joins values across a *subgroup*: threads that run together and can read each other's registers.
//! A *lane* is one of those threads.

use std::iter;

use wakeline_kernel::ErasedReducer;
use wakeline_kernel::ir::{self, Value};

/// Every thread of the subgroup must make each call.
#[derive(Clone, Copy)]
pub(super) struct Subgroup {
    pub operator: ErasedReducer,
    /// The number of lanes, which is a power of two.
    pub lanes: u32,
    pub lane: Value,
    /// The subgroup's position in the workgroup.
    pub id: Value,
}

impl Subgroup {
    pub fn new(operator: ErasedReducer, lanes: u32) -> Self {
        let [id, lane] = ir::subgroup_and_lane();
        Self { operator, lanes, lane, id }
    }

    /// The join of the values of this lane and all lower ones.
    pub fn scan(&self, value: Vec<Value>) -> Vec<Value> {
        let distances = (0..self.lanes.ilog2()).map(|step| 1 << step);
        distances.fold(value, |value, it| self.operator.join(&self.below(&value, it), &value))
    }

    /// The value of a lower lane, or the identity if there is none.
    pub fn below(&self, value: &[Value], distance: u32) -> Vec<Value> {
        let lane = (self.lane + (self.lanes - distance)) % self.lanes;
        let theirs: Vec<_> = value.iter().map(|&scalar| ir::shuffle(scalar, lane)).collect();
        self.or_identity(self.lane.ge(distance), &theirs)
    }

    pub fn last(&self, value: &[Value]) -> Vec<Value> {
        value.iter().map(|&scalar| ir::shuffle(scalar, Value::u32(self.lanes - 1))).collect()
    }

    /// The least of all lanes' integers.
    pub fn least(&self, number: Value) -> Value {
        let distances = (0..self.lanes.ilog2()).map(|step| 1_u32 << step);
        let least =
            distances.fold(number, |least, it| least.min(ir::shuffle(least, self.lane ^ it)));
        // Every lane has the result already. Taking it from one lane tells the driver that it is uniform,
        // which makes a long scan 10 to 15% faster on NVIDIA. `OpGroupNonUniformUMin` is as fast, but with
        // it the test of a scan whose earlier workgroups never run fails there.
        ir::shuffle(least, Value::u32(0))
    }

    pub fn or_identity(&self, is_there: Value, value: &[Value]) -> Vec<Value> {
        iter::zip(value, self.operator.identity())
            .map(|(&it, none)| is_there.select(it, none))
            .collect()
    }
}
