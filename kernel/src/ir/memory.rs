//! Variables, arrays, device memory and a shader's inputs.

use super::builder::{define, new_value, push, with_builder};
use super::tree::{
    Array, ArrayDeclaration, AtomicOp, Builtin, Operation, Scope, Statement, Storage,
};
use super::{Operand, Type, Value, Variable};

impl Variable {
    /// Declares a variable and assigns to it.
    pub fn new(initial: Value) -> Self {
        let variable = Self::unset(initial.ty);
        variable.set(initial);
        variable
    }

    /// A variable that holds zero when the invocation starts.
    pub fn unset(ty: Type) -> Self {
        with_builder(|builder| {
            builder.shader.variables.push(ty);
            Self { id: builder.shader.variables.len() as u32 - 1, ty }
        })
    }

    /// Reads the variable.
    pub fn get(self) -> Value {
        define(self.ty, Operation::Get(self))
    }

    /// Assigns to the variable.
    #[track_caller]
    pub fn set(self, value: impl Operand) {
        push(Statement::Set(self, value.typed(self.ty)));
    }
}

impl Array {
    /// An array that a workgroup shares. Its contents start undefined.
    pub fn shared(ty: Type, len: u32) -> Self {
        Self::declare(ty, len, Storage::Shared)
    }

    /// An array of one invocation. Its contents start undefined.
    pub fn local(ty: Type, len: u32) -> Self {
        Self::declare(ty, len, Storage::Local)
    }

    /// A table of constants, given by their bits.
    pub fn constant(ty: Type, bits: Vec<u64>) -> Self {
        let (len, storage) = (bits.len() as u32, Storage::Constant(bits));
        let is_same = |array: &ArrayDeclaration| array.ty == ty && array.storage == storage;
        let known = with_builder(|builder| builder.shader.arrays.iter().position(is_same));
        known.map_or_else(|| Self::declare(ty, len, storage), |id| Self { id: id as u32, ty })
    }

    /// The entries of a table of constants, or `None` for another array.
    pub(crate) fn entries(self) -> Option<Vec<Value>> {
        with_builder(|builder| match &builder.shader.arrays[self.id as usize].storage {
            Storage::Constant(bits) => {
                Some(bits.iter().map(|&it| Value::constant(self.ty, it)).collect())
            }
            _ => None,
        })
    }

    /// A new local array like this one, or this one if it is not local.
    pub(crate) fn for_another_index(self) -> Self {
        let len = with_builder(|builder| {
            let declaration = &builder.shader.arrays[self.id as usize];
            (declaration.storage == Storage::Local).then_some(declaration.len)
        });
        len.map_or(self, |len| Self::local(self.ty, len))
    }

    fn declare(ty: Type, len: u32, storage: Storage) -> Self {
        with_builder(|builder| {
            builder.shader.arrays.push(ArrayDeclaration { ty, len, storage });
            Self { id: builder.shader.arrays.len() as u32 - 1, ty }
        })
    }

    /// Reads an element.
    pub fn get(self, index: Value) -> Value {
        define(self.ty, Operation::Element(self, index.convert(Type::U32)))
    }

    /// Writes an element.
    #[track_caller]
    pub fn set(self, index: Value, value: impl Operand) {
        let (index, value) = (index.convert(Type::U32), value.typed(self.ty));
        push(Statement::SetElement { array: self, index, value });
    }

    /// Adds to a `U32` of a shared array atomically, and gives its old value.
    #[track_caller]
    pub fn fetch_add(self, index: Value, value: Value) -> Value {
        let (index, value) = (index.convert(Type::U32), value.typed(Type::U32));
        define(self.ty, Operation::AddToElement { array: self, index, value })
    }
}

/// Reads a scalar at a device address, which is a `U64` that counts bytes.
#[track_caller]
pub fn load(ty: Type, address: Value) -> Value {
    load_lanes(ty, 1, address, false)[0]
}

/// Reads 1, 2 or 4 neighbouring scalars at once, from an address aligned to their whole size. A
/// subword scalar must be read alone. `read_only` promises that nothing writes them during the
/// dispatch.
#[track_caller]
pub fn load_lanes(ty: Type, count: usize, address: Value, read_only: bool) -> Vec<Value> {
    assert!(count == 1 || matches!(count, 2 | 4) && !ty.is_subword());
    let stored = if ty.is_subword() { ty.unsigned() } else { ty };
    let lanes: Vec<_> = (0..count).map(|_| new_value(stored)).collect();
    push(Statement::Load { lanes: lanes.clone(), address: address.typed(Type::U64), read_only });
    if ty.is_subword() { vec![lanes[0].low_bits_as(ty)] } else { lanes }
}

/// Writes a scalar at a device address.
#[track_caller]
pub fn store(address: Value, value: Value) {
    store_lanes(address, &[value]);
}

/// Writes 1, 2 or 4 neighbouring scalars at once, to an address aligned to their whole size. A
/// subword scalar must be written alone, and leaves the rest of its word as it is.
#[track_caller]
pub fn store_lanes(address: Value, lanes: &[Value]) {
    let ty = lanes[0].ty;
    assert!(lanes.len() == 1 || matches!(lanes.len(), 2 | 4) && !ty.is_subword());
    let stored = |lane: &Value| if ty.is_subword() { lane.to_bits() } else { lane.typed(ty) };
    let lanes = lanes.iter().map(stored).collect();
    push(Statement::Store { lanes, address: address.typed(Type::U64) });
}

/// Reads an integer that other invocations may be updating.
#[track_caller]
pub fn atomic_load(ty: Type, address: Value) -> Value {
    define(ty, Operation::AtomicLoad { address: address.typed(Type::U64) })
}

/// Updates an integer in device memory, and gives its old value.
#[track_caller]
pub fn atomic(op: AtomicOp, address: Value, value: Value) -> Value {
    define(value.ty, Operation::Atomic { op, address: address.typed(Type::U64), value })
}

/// Writes the integer `new` if `expected` is there, and gives the old value.
#[track_caller]
pub(crate) fn compare_exchange(address: Value, expected: impl Operand, new: Value) -> Value {
    let address = address.typed(Type::U64);
    define(new.ty, Operation::CompareExchange { address, expected: new.like(expected), new })
}

/// Reads a push constant at a multiple of four bytes.
#[track_caller]
pub fn argument(ty: Type, offset: u32) -> Value {
    assert!(offset.is_multiple_of(4));
    if ty.is_subword() {
        return argument(Type::U32, offset).low_bits_as(ty);
    }
    with_builder(|builder| {
        builder.shader.argument_bytes = builder.shader.argument_bytes.max(offset + ty.size());
    });
    define(ty, Operation::Argument { offset })
}

/// The position of this workgroup in the dispatch along axis 0, 1 or 2, as a `U32`.
pub fn workgroup_id(axis: u32) -> Value {
    define(Type::U32, Operation::Builtin(Builtin::WorkgroupId, axis))
}

/// The position of this invocation in its workgroup along axis 0, 1 or 2, as a `U32`.
pub fn local_id(axis: u32) -> Value {
    define(Type::U32, Operation::Builtin(Builtin::LocalId, axis))
}

/// Two `U32`s: this thread's subgroup within its workgroup, and its lane there. Vulkan relates
/// neither to [`local_id`]. The workgroup's size must be a multiple of the subgroup's.
pub fn subgroup_and_lane() -> [Value; 2] {
    with_builder(|builder| builder.shader.needs_full_subgroups = true);
    [Builtin::SubgroupId, Builtin::Lane].map(|it| define(Type::U32, Operation::Builtin(it, 0)))
}

/// A `U32` with a bit for each of the lanes from `32 * word` on, which is set if `condition` holds
/// there. Every lane of the subgroup must make the same call.
#[track_caller]
pub fn ballot(condition: Value, word: Value) -> Value {
    define(Type::U32, Operation::Ballot { condition, word: word.typed(Type::U32) })
}

/// The `value` of another lane of this subgroup. That lane must make the same call.
#[track_caller]
pub fn shuffle(value: Value, lane: Value) -> Value {
    define(value.ty, Operation::Shuffle { value, lane: lane.typed(Type::U32) })
}

/// Whether `condition` holds for any lane of this subgroup. Every lane must make the same call.
pub fn subgroup_any(condition: Value) -> Value {
    define(Type::Bool, Operation::SubgroupAny(condition))
}

/// Waits for the whole workgroup, and makes its writes to shared arrays visible.
pub fn barrier() {
    push(Statement::Barrier { scope: Scope::Workgroup, orders_views: false });
}
