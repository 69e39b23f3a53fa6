//! Reads and writes 8- and 16-bit numbers through the words that hold them, on a device that cannot
//! address less than a word. Every allocation is whole words long.

use wakeline_kernel::ir::{self, AtomicOp, Type, Value};

/// The address of the word that holds `address`, and how many bits of it come before.
fn word_at(address: Value) -> (Value, Value) {
    (address & !3_u64, (address.convert(Type::U32) & 3) * 8)
}

pub fn load(ty: Type, address: Value, read_only: bool) -> Value {
    let (address, shift) = word_at(address);
    // Other threads may be writing the rest of the word.
    let word = match read_only {
        true => ir::load_lanes(Type::U32, 1, address, true)[0],
        false => ir::atomic_load(Type::U32, address),
    };
    (word >> shift).low_bits_as(ty)
}

/// Adds the difference between the new bits and the old to the word. That changes no other bits, so
/// it needs no loop, whatever other threads do to those meanwhile.
pub fn store(address: Value, value: Value) {
    let old = load(value.ty(), address, false);
    let (address, shift) = word_at(address);
    let change = (value.convert(Type::U32) - old.convert(Type::U32)) << shift;
    ir::atomic(AtomicOp::Add, address, change);
}
