//! Where one scalar of a traced value is kept.

use std::rc::Rc;

use crate::ir::team::{self, Resource};
use crate::ir::{self, Array, Type, Value, Variable};
use crate::tuning::MAX_SELECT_CHAIN;

#[derive(Clone)]
pub(super) enum Slot {
    /// A temporary or an immutable variable.
    Value(Value),
    Variable(Variable),
    /// The element `base + offset` of a local array.
    Element {
        array: Array,
        base: Value,
        offset: u32,
    },
    /// Device memory at the address `base + offset`. `written` names its view, if that may change.
    Memory {
        ty: Type,
        base: Value,
        offset: u32,
        written: Option<Resource>,
    },
    /// An element of a team's scratch array, in shared memory.
    Shared {
        array: Array,
        index: Value,
        scratch: Resource,
    },
    /// One of several slots, chosen at run time.
    OneOf {
        index: Value,
        slots: Rc<[Slot]>,
    },
}

impl Slot {
    /// Writable storage for scalars of these types.
    pub fn allocate(types: &[Type]) -> Rc<[Self]> {
        if types.len() <= MAX_SELECT_CHAIN {
            return types.iter().map(|&ty| Self::Variable(Variable::unset(ty))).collect();
        }
        let mut arrays: Vec<(Array, u32)> = Vec::new();
        let slot = |&ty: &Type| {
            let at = arrays.iter().position(|(array, _)| array.ty == ty).unwrap_or_else(|| {
                let len = types.iter().filter(|&&other| other == ty).count();
                arrays.push((Array::local(ty, len as u32), 0));
                arrays.len() - 1
            });
            let (array, used) = &mut arrays[at];
            *used += 1;
            Self::Element { array: *array, base: Value::u32(0), offset: *used - 1 }
        };
        types.iter().map(slot).collect()
    }

    /// Writable storage with the present contents of `slots`.
    pub fn copies(slots: &[Self]) -> Rc<[Self]> {
        let values: Vec<_> = slots.iter().map(Self::get).collect();
        let copies = Self::allocate(&values.iter().map(|value| value.ty()).collect::<Vec<_>>());
        copies.iter().zip(values).for_each(|(slot, value)| slot.set(value));
        copies
    }

    pub fn get(&self) -> Value {
        match *self {
            Self::Memory { written: Some(view), .. } => {
                team::read_once(view, false, || self.load())
            }
            Self::Shared { scratch, .. } => team::read_by_all(scratch, || self.load()),
            _ => self.load(),
        }
    }

    pub fn set(&self, value: Value) {
        match *self {
            Self::Memory { written, .. } => {
                let store = || ir::unless_faulted(|| self.store(value));
                written.map_or_else(store, |view| team::write_once(view, store))
            }
            Self::Shared { scratch, .. } => team::write_once(scratch, || self.store(value)),
            _ => self.store(value),
        }
    }

    /// Reads a slot that only this thread can touch.
    pub fn load(&self) -> Value {
        match *self {
            Self::Value(value) => value,
            Self::Variable(variable) => variable.get(),
            Self::Element { array, base, offset } => array.get(base + offset),
            Self::Memory { ty, base, offset, written } => {
                ir::load_lanes(ty, 1, base + offset, written.is_none())[0]
            }
            Self::Shared { array, index, .. } => array.get(index),
            Self::OneOf { index, ref slots } => {
                let others = slots.iter().enumerate().skip(1);
                others.fold(slots[0].get(), |rest, (k, slot)| {
                    index.equals(k).select(slot.get(), rest)
                })
            }
        }
    }

    /// Writes a slot that only this thread can touch, and that is in bounds even after a fault.
    pub fn store(&self, value: Value) {
        match *self {
            // Rust lets a temporary be assigned to, and nothing can read it afterwards.
            Self::Value(_) => {}
            Self::Variable(variable) => variable.set(value),
            Self::Element { array, base, offset } => array.set(base + offset, value),
            Self::Memory { base, offset, .. } => ir::store(base + offset, value),
            Self::Shared { array, index, .. } => array.set(index, value),
            Self::OneOf { index, ref slots } => {
                for (k, slot) in slots.iter().enumerate() {
                    slot.set(index.equals(k).select(value, slot.get()));
                }
            }
        }
    }

    pub fn is_writable(&self) -> bool {
        match self {
            Self::Value(_) => false,
            Self::OneOf { slots, .. } => slots[0].is_writable(),
            _ => true,
        }
    }

    /// `slots[index]`, for a `U32` index that is in range. The slots must be the same field of each
    /// item of an array, so that they are of one kind and evenly spaced.
    pub fn pick(slots: Vec<Self>, index: Value) -> Self {
        if let Some(k) = index.known() {
            // Code without its bounds checks is traced also at indices for which it never runs.
            return slots[(k as usize).min(slots.len() - 1)].clone();
        }
        match slots[..] {
            [ref only] => only.clone(),
            [Self::Element { array, base, offset }, Self::Element { offset: next, .. }, ..] => {
                Self::Element { array, base: base + index * (next - offset), offset }
            }
            [Self::Memory { ty, base, offset, written }, Self::Memory { offset: to, .. }, ..] => {
                let base = base + index.convert(Type::U64) * (to - offset);
                Self::Memory { ty, base, offset, written }
            }
            _ => Self::from_table(&slots, index)
                .unwrap_or(Self::OneOf { index, slots: slots.into() }),
        }
    }

    /// Reads from a constant table, if the slots are many and all constant.
    fn from_table(slots: &[Self], index: Value) -> Option<Self> {
        let bits = |slot: &Self| match slot {
            Self::Value(value) => value.known_bits(),
            _ => None,
        };
        let bits = slots
            .iter()
            .map(bits)
            .collect::<Option<Vec<_>>>()
            .filter(|bits| bits.len() > MAX_SELECT_CHAIN)?;
        Some(Self::Value(Array::constant(slots[0].get().ty(), bits).get(index)))
    }
}
