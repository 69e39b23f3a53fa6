//! Indexing: of slices, grids and arrays.

use std::cell::Cell;
use std::rc::Rc;

use super::slot::Slot;
use super::val::{Shape, Val};
use crate::arithmetic::atomic::SharedSums;
use crate::arithmetic::integer::wrapping;
use crate::data::Data;
use crate::handles::Grid;
use crate::ir::{self, Binary, Type, Value, Variable};
use crate::param::{Description, Kind};

/// How a kernel's body uses one parameter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// It is a view, and no element or row is touched but the one at the kernel's index.
    pub only_at_index: bool,
    /// It is an `Atomic` that is only added to, and no old value is asked for.
    pub only_adds: bool,
}

/// A view that was passed to the kernel.
pub(super) struct Parameter {
    pub name: &'static str,
    pub description: Description,
    pub address: Value,
    /// The kernel's index.
    pub index: Vec<Value>,
    pub own: Option<Vec<Variable>>,
    pub sums: Option<SharedSums>,
    /// Every extent and position is below 2^31.
    pub is_narrow: bool,
    pub usage: Cell<Usage>,
}

impl Parameter {
    pub fn address_of(&self, element: Value) -> Value {
        self.address + element * self.description.types.iter().map(|ty| ty.size()).sum::<u32>()
    }

    pub fn slots_at(&self, element: Value) -> Rc<[Slot]> {
        let base = self.address_of(element);
        let read_only = matches!(self.description.kind, Kind::OwnRead | Kind::Slice | Kind::Cells);
        let slot =
            |(&ty, k): (&Type, u32)| Slot::Memory { ty, base, offset: k * ty.size(), read_only };
        self.description.types.iter().zip(0..).map(slot).collect()
    }

    pub fn own_slots(&self) -> Option<Rc<[Slot]>> {
        Some(self.own.as_ref()?.iter().copied().map(Slot::Variable).collect())
    }
}

#[derive(Clone)]
pub(super) enum Storage {
    Parameter(Rc<Parameter>),
    /// A flattened array, and the types of one item.
    Slots(Rc<[Slot]>, Vec<Type>),
}

/// Some elements of a storage. All numbers are `U64` and count elements.
#[derive(Clone)]
pub(super) struct View {
    pub storage: Storage,
    pub start: Value,
    pub extents: Vec<Value>,
    pub strides: Vec<Value>,
}

pub(super) fn offset(index: &[Value], strides: &[Value]) -> Value {
    index.iter().zip(strides).fold(Value::u64(0), |sum, (&at, &stride)| sum + at * stride)
}

pub(super) fn widened(values: &[Value]) -> Vec<Value> {
    values.iter().map(|value| value.convert(Type::U64)).collect()
}

impl View {
    pub fn linear(storage: Storage, start: Value, len: Value) -> Self {
        Self { storage, start, extents: vec![len], strides: vec![Value::u64(1)] }
    }

    /// An array may stand where a slice is expected, so both shapes are taken.
    pub fn of<T: Data>(shape: &Shape) -> Self {
        match shape {
            Shape::View(view) => view.clone(),
            _ => {
                let Some(len) = shape.slots().len().checked_div(T::SCALARS) else {
                    ir::refuse("it has an array of items with no size");
                    return Self::of::<u32>(&Shape::of(&[]));
                };
                let storage = Storage::Slots(shape.slots().clone(), T::types());
                Self::linear(storage, Value::u64(0), Value::u64(len as u64))
            }
        }
    }

    pub fn len(&self) -> Value {
        self.extents[0]
    }

    fn require(&self, holds: Value, what: &str) {
        match &self.storage {
            Storage::Parameter(view) => ir::require(holds, &format!("{what} in `{}`", view.name)),
            Storage::Slots(..) => ir::require(holds, &format!("{what} in an array")),
        }
    }

    /// The position of an element in the storage. A bad index faults and gives the first position,
    /// which can always be read.
    pub fn checked(&self, index: &[Value]) -> Value {
        let is_narrow = match &self.storage {
            Storage::Parameter(view) => view.is_narrow,
            Storage::Slots(..) => true,
        };
        let narrowed = |size: Value| if is_narrow { size.convert(Type::U32) } else { size };
        let inside = index.iter().zip(&self.extents).map(|(&at, &extent)| {
            // Cut to 32 bits, an index a little below zero is still above any narrow extent.
            let can_be_cut = at.is_within(i32::MIN.into()..=u32::MAX.into());
            if can_be_cut { narrowed(at).lt(narrowed(extent)) } else { at.lt(extent) }
        });
        let inside = inside.fold(Value::bool(true), |all, inside| all & inside);
        self.require(inside, "index out of bounds");
        let steps =
            index.iter().zip(&self.strides).map(|(&at, &stride)| narrowed(at) * narrowed(stride));
        inside
            .select(steps.fold(narrowed(self.start), |sum, step| sum + step), 0)
            .convert(Type::U64)
    }

    pub fn element(&self, index: &[Value]) -> Shape {
        let index = widened(index);
        let position = self.checked(&index);
        match &self.storage {
            Storage::Parameter(view) if self.start == Value::u64(0) && index == view.index => {
                Shape::Slots(view.own_slots().unwrap_or_else(|| view.slots_at(position)))
            }
            _ => self.at(position),
        }
    }

    /// The element at a position that is in the storage, or 0.
    pub fn at(&self, position: Value) -> Shape {
        Shape::Slots(match &self.storage {
            Storage::Parameter(view) => {
                let only_at_index = view.description.kind == Kind::Row;
                view.usage.set(Usage { only_at_index, ..view.usage.get() });
                view.slots_at(position)
            }
            Storage::Slots(slots, types) if slots.is_empty() => Slot::allocate(types),
            Storage::Slots(slots, types) => {
                let index = position.convert(Type::U32);
                let column = |k| slots.iter().skip(k).step_by(types.len()).cloned().collect();
                (0..types.len()).map(|k| Slot::pick(column(k), index)).collect()
            }
        })
    }

    fn slice(&self, from: Option<Val<usize>>, to: Option<Val<usize>>, inclusive: bool) -> Self {
        let from = from.map_or(Value::u64(0), |from| from.value().convert(Type::U64));
        let last = to.map_or(self.len(), |to| to.value().convert(Type::U64));
        let to = last + u32::from(inclusive);
        let inside = from.le(to) & if inclusive { last.lt(self.len()) } else { to.le(self.len()) };
        self.require(inside, "range out of bounds");
        let (from, len) =
            (inside.select(from, 0), inside.select(wrapping(Binary::Sub, to, from), 0));
        Self::linear(self.storage.clone(), self.start + from, len)
    }
}

macro_rules! sequences {
    ($([$($generics:tt)*] $Sequence:ty;)*) => {$(
        impl<T: Data, $($generics)*> Val<$Sequence> {
            pub fn index(&self, index: Val<usize>) -> Val<T> {
                View::of::<T>(&self.0).element(&index.values()).typed()
            }

            pub fn slice(
                &self,
                from: Option<Val<usize>>,
                to: Option<Val<usize>>,
                inclusive: bool,
            ) -> Val<[T]> {
                Shape::View(View::of::<T>(&self.0).slice(from, to, inclusive)).typed()
            }
        }
    )*};
}
sequences! {
    [] [T];
    [const N: usize] [T; N];
}

impl<T: Data, const R: usize> Val<Grid<'_, T, R>> {
    pub fn index(&self, index: Val<[usize; R]>) -> Val<T> {
        View::of::<T>(&self.0).element(&index.values()).typed()
    }
}
