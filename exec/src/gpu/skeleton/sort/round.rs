//! What the dispatches of one round share: its digit, its tables, and where its keys are.
//!
//! A *table* has a row of `U32`s for each tile or group. A row has a *column* for each value of the
//! digit, and then one for each byte of a key, which is not zero if the keys differ in that byte. The
//! row before the groups' first holds the totals.
//!
//! A round whose digit is the same in all keys is skipped. The host does not know which those are, so
//! each workgroup works out from the totals whether its round runs, and in which direction.

use wakeline_kernel::ir::{self, Type, Unary, Value};

use super::spec::{COLUMNS, DIGITS};
use super::tile::address_of;
use crate::gpu::skeleton::inputs::Inputs;

#[derive(Clone, Copy)]
pub(super) struct Table(pub Value);

impl Table {
    /// The address of one number.
    pub fn entry(self, row: Value, column: Value) -> Value {
        address_of(Type::U32, self.0, row * COLUMNS + column)
    }

    /// The address of a column's total, if this is the groups' table.
    pub fn total(self, column: Value) -> Value {
        address_of(Type::U32, self.0 - 4 * COLUMNS, column)
    }
}

pub(super) struct Round {
    pub len: Value,
    pub tiles_per_group: Value,
    pub tiles: Table,
    pub groups: Table,
    /// The digit's lowest bit.
    pub shift: Value,
    pub is_needed: Value,
    /// The addresses from which the keys move, and to which.
    pub keys: [Value; 2],
    pub payloads: [Value; 2],
}

impl Round {
    /// Reads the words: the length, the round's number, the tiles of a group, the addresses of the two
    /// tables, and those of the keys and of the payloads, each with its temporary copy.
    pub fn new(inputs: &mut Inputs, key: Type) -> Self {
        let [len, number, tiles_per_group] = [(); 3].map(|()| inputs.next(Type::U32));
        let [tiles, groups] = [(); 2].map(|()| Table(inputs.address()));
        let (needed, own) = (needed_rounds(groups, key), Value::u32(1) << number);
        let is_outward = ((needed & (own - 1)).unary(Unary::CountOnes) & 1).equals(0);
        let [keys, payloads] = [(); 2].map(|()| {
            let (home, spare) = (inputs.address(), inputs.address());
            [is_outward.select(home, spare), is_outward.select(spare, home)]
        });
        let (shift, is_needed) = (number * DIGITS.ilog2(), (needed & own).differs(0));
        Self { len, tiles_per_group, tiles, groups, shift, is_needed, keys, payloads }
    }
}

/// A bit for each round that runs. The first always does, since it finds the totals, and so its own
/// part does not depend on them. One more runs if the keys would otherwise end in their copy.
fn needed_rounds(groups: Table, key: Type) -> Value {
    let differs = |byte: u32| ir::load(Type::U32, groups.total(Value::u32(DIGITS + byte))).min(1);
    let needed = (1..key.size()).fold(Value::u32(1), |all, byte| all | differs(byte) << byte);
    let is_odd = (needed.unary(Unary::CountOnes) & 1).equals(1);
    is_odd.select(needed | (needed + 1), needed)
}
