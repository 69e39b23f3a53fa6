//! The shader that copies elements of any size, in order or from given positions. Neighbouring
//! threads take neighbouring *pieces* of them, so that large elements move as fast as small ones.

use wakeline_kernel::ir::{self, Type, Value};

use super::tile::address_of;
use crate::gpu::skeleton::inputs::Inputs;
use crate::gpu::tuning::LOAD_BATCH;

/// How workgroups share elements: each takes some whole ones, or a part of one. Pieces can then be
/// counted in 32 bits. A shader that divided their numbers in 64 gathered wrong ones on NVIDIA 580.
#[derive(Clone, Copy)]
pub(crate) struct Pieces {
    threads: u32,
    /// An allocation is aligned to more than this, and an element starts at a multiple of its size.
    bytes: u32,
    per_element: u32,
    elements_per_workgroup: u32,
    workgroups_per_element: u32,
}

impl Pieces {
    pub fn new(element_bytes: u32, threads: u32) -> Self {
        let bytes = 1 << element_bytes.trailing_zeros().min(4);
        let (per_element, per_workgroup) = (element_bytes / bytes, threads * LOAD_BATCH);
        let elements_per_workgroup = (per_workgroup / per_element).max(1);
        let workgroups_per_element = per_element.div_ceil(per_workgroup);
        Self { threads, bytes, per_element, elements_per_workgroup, workgroups_per_element }
    }

    pub fn workgroups(self, len: u64) -> u64 {
        len.div_ceil(self.elements_per_workgroup.into()) * u64::from(self.workgroups_per_element)
    }
}

pub(super) fn copy(inputs: &mut Inputs, pieces: Pieces, is_gather: bool) {
    let Pieces { threads, bytes, per_element, elements_per_workgroup, workgroups_per_element } =
        pieces;
    let len = inputs.next(Type::U32);
    let [to, from, positions] = [(); 3].map(|()| inputs.address());
    let (ty, lanes) = match bytes {
        1 => (Type::U8, 1),
        2 => (Type::U16, 1),
        _ => (Type::U32, bytes as usize / 4),
    };
    let workgroup = inputs.workgroup().convert(Type::U32);
    let first_element = workgroup / workgroups_per_element * elements_per_workgroup;
    let first = workgroup % workgroups_per_element * (threads * LOAD_BATCH) + ir::local_id(0);
    let end = (len - first_element).min(elements_per_workgroup) * per_element;

    let load = |piece: Value| {
        // Pieces past the end load the first one again, so that no branch keeps the loads from
        // overlapping.
        let is_there = piece.lt(end);
        let piece = is_there.select(piece, 0);
        let element = first_element + piece / per_element;
        let address_in = |view: Value, element: Value| {
            let offset = (piece % per_element * bytes).convert(Type::U64);
            view + element.convert(Type::U64) * (per_element * bytes) + offset
        };
        let source = match is_gather {
            true => ir::load(Type::U32, address_of(Type::U32, positions, element)),
            false => element,
        };
        let contents = ir::load_lanes(ty, lanes, address_in(from, source), true);
        (is_there, address_in(to, element), contents)
    };
    let loaded = Vec::from_iter((0..LOAD_BATCH).map(|at| load(first + at * threads)));
    for (is_there, address, contents) in loaded {
        ir::if_then(is_there, || ir::store_lanes(address, &contents));
    }
}
