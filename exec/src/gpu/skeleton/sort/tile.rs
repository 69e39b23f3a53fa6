//! Loads and stores a tile.
//!
//! A shader holds a key as its *ordinal*: an unsigned integer of one or two words, whose order is
//! that of the keys. So sorting needs no arithmetic on floats, and keeps every bit of a NaN.

use wakeline_kernel::ir::{self, Type, Value, Variable};

use super::spec::{DIGITS, Tiling};

/// The position of an item that is not to be stored.
const NOWHERE: u32 = u32::MAX;

/// The part of a tile that one thread holds. Its *items* lie `stride` apart, from `first` on.
pub(super) struct KeyTile {
    tiling: Tiling,
    /// The position of the tile's first key among all keys.
    pub start: Value,
    /// The keys from there to the end of the view.
    left: Value,
    first: Value,
    stride: u32,
}

impl KeyTile {
    pub fn new(tiling: Tiling, number: Value, len: Value, (first, stride): (Value, u32)) -> Self {
        let start = number * tiling.len();
        Self { tiling, start, left: len - start, first, stride }
    }

    /// The place of each of this thread's items in the tile.
    pub fn places(&self) -> impl Iterator<Item = Value> {
        (0..self.tiling.items).map(|item| self.first + item * self.stride)
    }

    /// Whether there is a key at this place.
    pub fn has(&self, place: Value) -> Value {
        place.lt(self.left)
    }

    /// The ordinals of this thread's keys. Those past the end are the greatest there are, and so stay
    /// behind all others.
    pub fn load_keys(&self, keys: Value) -> Vec<Value> {
        let key = self.tiling.key;
        self.load_with(key.unsigned(), keys, |bits| ordinal_of(key, bits))
    }

    pub fn load(&self, ty: Type, view: Value) -> Vec<Value> {
        self.load_with(ty, view, |bits| bits)
    }

    fn load_with(&self, ty: Type, view: Value, convert: impl Fn(Value) -> Value) -> Vec<Value> {
        let first = address_of(ty, view, self.start + self.first);
        let load = |item: u32| {
            let address = first + item * self.stride * ty.size();
            convert(ir::load(ty, address).convert(ty.in_words()))
        };
        let items = Vec::from_iter((0..self.tiling.items).map(|_| Variable::unset(ty.in_words())));
        // A full tile has no branch between its loads, so that they overlap.
        let is_full = self.left.ge(self.tiling.len());
        ir::if_then(is_full, || (0..).zip(&items).for_each(|(at, item)| item.set(load(at))));
        ir::if_then(!is_full, || {
            for ((at, item), place) in (0..).zip(&items).zip(self.places()) {
                item.set(u64::MAX);
                ir::if_then(self.has(place), || item.set(load(at)));
            }
        });
        items.into_iter().map(Variable::get).collect()
    }

    /// Stores the key of each of this thread's ordinals at its position in a view.
    pub fn store_keys(&self, keys: Value, positions: &[Value], ordinals: &[Value]) {
        let key = self.tiling.key;
        let bits = Vec::from_iter(ordinals.iter().map(|&it| flip(key, it, sign_of(key, !it))));
        self.store(key.unsigned(), keys, positions, &bits);
    }

    /// Stores each of this thread's items at its position in a view. One branch around all the stores
    /// of a full tile would need registers for all of them at once.
    pub fn store(&self, ty: Type, view: Value, positions: &[Value], items: &[Value]) {
        for (&position, item) in positions.iter().zip(items) {
            let store = || ir::store(address_of(ty, view, position), item.convert(ty));
            ir::if_then(position.differs(NOWHERE), store);
        }
    }

    /// The position for the item at this place, which is [`NOWHERE`] past the end.
    pub fn unless_past_end(&self, place: Value, position: Value) -> Value {
        self.has(place).select(position, NOWHERE)
    }
}

pub(super) fn address_of(ty: Type, view: Value, position: Value) -> Value {
    view + position.convert(Type::U64) * ty.size()
}

/// The digit whose lowest bit is `shift`.
pub(super) fn digit_of(ordinal: Value, shift: Value) -> Value {
    (ordinal >> shift).convert(Type::U32) & (DIGITS - 1)
}

/// The ordinal of a key, given its bits in whole words. Only its own bytes have a meaning.
pub(super) fn ordinal_of(key: Type, bits: Value) -> Value {
    flip(key, bits, sign_of(key, bits))
}

/// All ones if the highest of a key's bits is set, and otherwise zero.
fn sign_of(key: Type, bits: Value) -> Value {
    bits.like(0) - ((bits >> (key.bits() - 1)) & 1)
}

/// Turns a key's bits into its ordinal, or back. Negative numbers come first, and negative floats in
/// the reverse order of their bits.
fn flip(key: Type, bits: Value, is_negative: Value) -> Value {
    let sign = 1_u64 << (key.bits() - 1);
    match key {
        _ if key.is_float() => bits ^ (is_negative | sign),
        _ if key.is_signed() => bits ^ sign,
        _ => bits,
    }
}
