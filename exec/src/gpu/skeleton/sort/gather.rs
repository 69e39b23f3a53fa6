//! The shader that copies elements of any size, in order or from given positions. Neighbouring
//! threads take neighbouring pieces, so that large elements move as fast as small ones.

use wakeline_kernel::ir::{self, Type, Value};

use super::spec::piece_bytes;
use super::tile::address_of;
use crate::gpu::skeleton::inputs::Inputs;
use crate::gpu::tuning::LOAD_BATCH;

pub(super) fn copy(inputs: &mut Inputs, threads: u32, element_bytes: u32, is_gather: bool) {
    let [len, to, from, positions] = [(); 4].map(|()| inputs.next(Type::U64));
    let bytes = piece_bytes(element_bytes);
    let (ty, lanes) = match bytes {
        1 => (Type::U8, 1),
        2 => (Type::U16, 1),
        _ => (Type::U32, bytes as usize / 4),
    };
    let per_element = element_bytes / bytes;
    let source_of = |piece: Value| {
        if !is_gather {
            return piece;
        }
        let element = piece / per_element;
        let position = ir::load(Type::U32, address_of(Type::U32, positions, element));
        position.convert(Type::U64) * per_element + (piece - element * per_element)
    };
    let first = inputs.workgroup() * (threads * LOAD_BATCH) + ir::local_id(0).convert(Type::U64);
    let (own, end) = ((0..LOAD_BATCH).map(|at| first + at * threads), len * per_element);
    // Pieces past the end load the first one again, so that no branch keeps the loads from overlapping.
    // They do not take the last one, since NVIDIA 580 gets a clamped 64-bit sum wrong.
    let load = |piece: Value| {
        let source = source_of(piece.lt(end).select(piece, 0));
        ir::load_lanes(ty, lanes, from + source * bytes, true)
    };
    let loaded = Vec::from_iter(own.map(|piece| (piece, load(piece))));
    for (piece, contents) in loaded {
        ir::if_then(piece.lt(end), || ir::store_lanes(to + piece * bytes, &contents));
    }
}
