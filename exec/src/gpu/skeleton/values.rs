//! Where a shader keeps a reducer's values, each of which is a list of scalars: in variables, in
//! shared memory, or as partial results in device memory.

use std::iter;

use wakeline_kernel::ir::{self, Type, Value};
use wakeline_kernel::{ElementLayout, ErasedReducer};

use super::span::Span;
use crate::gpu::tuning;

/// Values in a workgroup's shared memory, an array for each of their scalars.
pub(super) struct SharedValues(Vec<ir::Array>);

impl SharedValues {
    pub(super) fn new(types: &[Type], len: u32) -> Self {
        let stored = |&ty: &Type| if ty == Type::Bool { Type::U32 } else { ty };
        Self(types.iter().map(|ty| ir::Array::shared(stored(ty), len)).collect())
    }

    pub(super) fn get(&self, types: &[Type], at: Value) -> Vec<Value> {
        self.0.iter().zip(types).map(|(array, &ty)| array.get(at).convert(ty)).collect()
    }

    pub(super) fn set(&self, at: Value, value: &[Value]) {
        for (array, &scalar) in self.0.iter().zip(value) {
            array.set(
                at,
                if scalar.ty() == Type::Bool { scalar.convert(Type::U32) } else { scalar },
            );
        }
    }
}

/// A value in variables, so that it outlives the block that sets it.
pub(super) struct Accumulator(Vec<ir::Variable>);

impl Accumulator {
    pub(super) fn new(initial: &[Value]) -> Self {
        Self(initial.iter().map(|&scalar| ir::Variable::new(scalar)).collect())
    }

    pub(super) fn get(&self) -> Vec<Value> {
        self.0.iter().map(|variable| variable.get()).collect()
    }

    pub(super) fn set(&self, value: &[Value]) {
        self.0.iter().zip(value).for_each(|(variable, &scalar)| variable.set(scalar));
    }

    pub(super) fn join(&self, operator: ErasedReducer, later: &[Value]) {
        self.set(&operator.join(&self.get(), later));
    }
}

/// Whether a value has so many scalars that the code which moves it should not be unrolled.
pub(super) fn is_wide(types: &[Type]) -> bool {
    types.len() > tuning::MAX_UNROLLED_SCALARS
}

/// The bytes for each scalar of a partial result, which are whole words.
fn scalar_bytes(types: &[Type]) -> u32 {
    types.iter().map(|ty| ty.in_words().size()).max().unwrap_or(4)
}

/// The bytes for each scalar of a partial result, and for the whole result.
pub(in crate::gpu) fn partial_bytes(types: &[Type]) -> (u64, u64) {
    (scalar_bytes(types).into(), u64::from(scalar_bytes(types)) * types.len() as u64)
}

/// The address of each scalar of the partial result at `position`.
fn partial_addresses(first: Value, position: Value, types: &[Type]) -> Vec<Value> {
    let (scalar, whole) = partial_bytes(types);
    let address = first + position.convert(Type::U64) * whole;
    (0..types.len() as u64).map(|at| address + at * scalar).collect()
}

pub(super) fn load_partial(first: Value, position: Value, types: &[Type]) -> Vec<Value> {
    let addresses = partial_addresses(first, position, types);
    iter::zip(types, addresses).map(|(&ty, address)| ir::load(ty, address)).collect()
}

pub(super) fn store_partial(first: Value, position: Value, value: &[Value]) {
    let types: Vec<_> = value.iter().map(|scalar| scalar.ty()).collect();
    iter::zip(partial_addresses(first, position, &types), value)
        .for_each(|(to, &it)| ir::store(to, it));
}

/// The view that a scan writes.
#[derive(Clone, Copy)]
pub(super) struct ScanOutput {
    pub address: Value,
    pub element: &'static ElementLayout,
}

impl ScanOutput {
    /// Stores one finished value as the element at `position`.
    pub fn store(self, operator: ErasedReducer, position: Value, value: Vec<Value>) {
        Span::element(self.element, self.address, position).store(&operator.result(value));
    }
}
