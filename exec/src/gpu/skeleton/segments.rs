//! Finds the segment of each index, and checks the offsets.
//!
//! Each thread checks its own two offsets, which keeps it within the values. Segments that are
//! written must also be disjoint, and only all the offsets together can show that. So an earlier
//! dispatch checks them all and leaves its *verdict* in a word, which is 0 if they are good.

use wakeline_kernel::ir::{self, Type, Value};

use super::inputs::Inputs;
use crate::launch::BAD_OFFSETS;

/// The start and the length of the segment between two offsets, for `len` values. If the offsets or
/// the verdict at `verdict` are bad, this records a fault and gives an empty segment.
pub(super) fn segment(
    name: &str,
    offsets: [Value; 2],
    len: Value,
    verdict: Option<Value>,
) -> [Value; 2] {
    let [start, end] = offsets.map(|offset| offset.convert(Type::U64));
    let is_disjoint = |address| ir::load_lanes(Type::U32, 1, address, true)[0].equals(0);
    let is_good = is_range(start, end, len) & verdict.map_or(Value::bool(true), is_disjoint);
    ir::require(is_good, &format!("{BAD_OFFSETS} in `{name}`"));
    // The first element must be readable even if the segment is empty, as the values' first is.
    let has_elements = is_good & start.lt(end);
    let [start, end] = [start, end].map(|it| has_elements.select(it.convert(len.ty()), 0));
    [start, end - start]
}

fn is_range(start: Value, end: Value, len: Value) -> Value {
    start.le(end) & end.le(len.convert(Type::U64))
}

/// The body of `Skeleton::CheckOffsets`.
pub(super) fn check_offsets(inputs: &mut Inputs, threads: u32, ty: Type) {
    let (offsets, values) = (inputs.address(), inputs.size());
    let (len, verdict) = (inputs.size(), inputs.address());
    let at = inputs.workgroup() * threads + ir::local_id(0).convert(len.ty());
    ir::if_then(at.lt(len), || {
        let load = |at: Value| ir::load_lanes(ty, 1, offsets + at * ty.size(), true)[0];
        let [start, end] = [at, at + 1].map(|at| load(at).convert(Type::U64));
        // Threads race for the word, but all of them write the same number.
        ir::if_then(!is_range(start, end, values), || ir::store(verdict, Value::u32(1)));
    });
}
