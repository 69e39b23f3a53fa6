//! The shaders that move keys and their payloads. A tile is first put in order in shared memory, so
//! that neighbouring threads write neighbouring places.

use std::iter;

use wakeline_kernel::ir::{self, Array, Type, Value, Variable};

use super::rank::Ranker;
use super::round::Round;
use super::spec::{DIGITS, Payload, Tiling};
use super::tile::{KeyTile, digit_of};
use crate::gpu::skeleton::inputs::Inputs;

pub(super) fn scatter(round: &Round, tiling: Tiling, payload: Payload, number: Value) {
    let Round { shift, keys: [keys, new_keys], payloads: [values, new_values], .. } = *round;
    let ranker = Ranker::new(tiling);
    let tile = ranker.tile(number, round.len);
    let ordinals = tile.load_keys(keys);

    let (own, group) = (ranker.own_digits(), number / round.tiles_per_group);
    let load = |address| ir::load(Type::U32, address);
    let totals = Vec::from_iter(own.iter().map(|&digit| load(round.groups.total(digit))));
    let earlier = |&digit: &Value| {
        load(round.groups.entry(group, digit)) + load(round.tiles.entry(number, digit))
    };
    let earlier = Vec::from_iter(own.iter().map(earlier));

    // For each digit, what turns the rank of a key into its new position.
    let offsets = Array::shared(Type::U32, DIGITS);
    let ranks = ranker.ranks(&digits_of(&ordinals, shift), |starts| {
        let lower = ranker.sums_before(&totals);
        ranker.if_it_owns_digits(|| {
            for (at, &digit) in own.iter().enumerate() {
                offsets.set(digit, lower[at] + earlier[at] - starts[at]);
            }
        });
    });
    let ordinals = ranker.reorder(&tile, &ranks, &ordinals);
    let positions = iter::zip(tile.places(), digits_of(&ordinals, shift));
    let positions = Vec::from_iter(
        positions.map(|(rank, digit)| tile.unless_past_end(rank, rank + offsets.get(digit))),
    );
    tile.store_keys(new_keys, &positions, &ordinals);
    if let Some((ty, items)) = payload.load(&tile, values) {
        tile.store(ty, new_values, &positions, &ranker.reorder(&tile, &ranks, &items));
    }
}

pub(super) fn sort_one_tile(inputs: &mut Inputs, tiling: Tiling, payload: Payload) {
    let (len, keys, values) = (inputs.next(Type::U32), inputs.address(), inputs.address());
    let ranker = Ranker::new(tiling);
    let tile = ranker.tile(Value::u32(0), len);
    let variables = |items: Vec<Value>| Vec::from_iter(items.into_iter().map(Variable::new));
    let get = |items: &[Variable]| Vec::from_iter(items.iter().map(|it| it.get()));
    let ordinals = variables(tile.load_keys(keys));
    let payload = payload.load(&tile, values).map(|(ty, items)| (ty, variables(items)));
    ir::for_range(Value::u32(0), tiling.key.bits(), DIGITS.ilog2(), |shift| {
        let ranks = ranker.ranks(&digits_of(&get(&ordinals), shift), |_| ());
        for items in iter::once(&ordinals).chain(payload.iter().map(|(_, items)| items)) {
            let moved = ranker.reorder(&tile, &ranks, &get(items));
            iter::zip(items, moved).for_each(|(item, moved)| item.set(moved));
        }
        ir::barrier();
    });
    // Each thread writes only the places that it has read.
    let positions = Vec::from_iter(tile.places().map(|it| tile.unless_past_end(it, it)));
    tile.store_keys(keys, &positions, &get(&ordinals));
    if let Some((ty, items)) = payload {
        tile.store(ty, values, &positions, &get(&items));
    }
}

fn digits_of(ordinals: &[Value], shift: Value) -> Vec<Value> {
    ordinals.iter().map(|&ordinal| digit_of(ordinal, shift)).collect()
}

impl Payload {
    /// The payload's type in memory, and that of each of this thread's keys.
    fn load(self, tile: &KeyTile, values: Value) -> Option<(Type, Vec<Value>)> {
        match self {
            Self::None => None,
            Self::Bits(ty) => Some((ty, tile.load(ty, values))),
            Self::Position => Some((Type::U32, tile.places().map(|it| tile.start + it).collect())),
        }
    }
}
