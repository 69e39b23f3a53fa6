//! The elements of slices, grids and arrays: bounds checks, positions and slots.

use std::cell::Cell;
use std::rc::Rc;

use super::slot::Slot;
use crate::arithmetic::integer::wrapping;
use crate::ir::team::{self, Resource, ScratchArray};
use crate::ir::{self, Binary, Type, Value, Variable};
use crate::param::{Description, Kind};
use crate::{ElementLayout, SharedSums, Usage};

/// A view that was passed to the kernel.
pub(super) struct ViewArgument {
    pub description: Description,
    pub resource: Resource,
    pub address: Value,
    /// The position of the first element that the kernel gets.
    pub start: Value,
    pub tile: Option<TilePlace>,
    /// The kernel's index.
    pub index: Vec<Value>,
    /// See [`Binding::View`](crate::Binding::View) for this and the next four fields.
    pub own: Option<Vec<Variable>>,
    pub sums: Option<SharedSums>,
    pub colour_steps: Option<Vec<Value>>,
    pub margin: Option<u8>,
    pub has_other_writers: bool,
    /// Whether every extent and position is below 2^31, so that offsets can be computed in 32 bits.
    pub fits_31_bits: bool,
    /// How the code traced so far has used the view.
    pub usage: Cell<Usage>,
}

impl ViewArgument {
    fn layout(&self) -> &'static ElementLayout {
        self.description.element.expect("a view has elements")
    }

    pub fn address_of(&self, element: Value) -> Value {
        let terms = element.terms().unwrap_or([element, Value::u64(0)]);
        let is_interleaved = self.description.kind == Kind::RowMut && ir::is_for_host();
        let pitch = self.layout().size() as usize * if is_interleaved { ir::HOST_LANES } else { 1 };
        terms.iter().fold(self.address, |address, it| address + it.convert(Type::U64) * pitch)
    }

    pub fn slots_at(&self, element: Value) -> Rc<[Slot]> {
        let base = self.address_of(element);
        let kind = self.description.kind;
        let read_only = !kind.is_written() || kind == Kind::InPlaceParam && self.own.is_some();
        let written = (!read_only || self.has_other_writers).then_some(self.resource);
        let slot = |(ty, offset)| Slot::Memory { ty, base, offset, written };
        self.layout().scalars().into_iter().map(slot).collect()
    }

    /// Whether `index` is within the margin that the launch has checked. It also notes how far the
    /// kernel reaches, which tells a launch what margin to check.
    fn is_in_margin(&self, index: &[Value]) -> bool {
        let is_grid = matches!(self.description.kind, Kind::GridParam | Kind::InPlaceParam);
        if !is_grid || index.len() != self.index.len() {
            return false;
        }
        let mut distances = index.iter().zip(&self.index).map(|(at, &own)| at.distance_from(own));
        let reach = distances.try_fold(0, |most, distance| Some(distance?.max(most)));
        let usage = self.usage.get();
        self.usage.set(Usage { reach: usage.reach.max(reach), ..usage });
        reach.is_some() && reach <= self.margin
    }

    /// The variables that hold the element at the kernel's index, if the skeleton provides them.
    pub fn own_slots(&self) -> Option<Rc<[Slot]>> {
        Some(self.own.as_ref()?.iter().copied().map(Slot::Variable).collect())
    }
}

/// Where the tile at the kernel's index lies in its view.
#[derive(Clone)]
pub(super) struct TilePlace {
    pub origin: Vec<Value>,
    pub extents: Vec<Value>,
    /// The extents of a tile that is not at an edge, if they are constants.
    pub full: Option<Vec<u32>>,
}

impl TilePlace {
    /// The launch has checked that the tile starts within the view.
    pub fn new(index: &[Value], full: &[Value], view: &[Value], fits_31_bits: bool) -> Self {
        let ty = if fits_31_bits { Type::U32 } else { Type::U64 };
        let (mut origin, mut extents) = (Vec::new(), Vec::new());
        for ((at, &full), &whole) in index.iter().zip(full).zip(view) {
            let first = at.convert(ty) * full.convert(ty);
            let extent = wrapping(Binary::Sub, whole.convert(ty), first).min(full.convert(ty));
            origin.push(first.convert(Type::U64).below(whole));
            extents.push(extent.convert(Type::U64).below(full + 1));
        }
        let full = full.iter().map(|it| u32::try_from(it.known()?).ok()).collect();
        Self { origin, extents, full }
    }
}

/// What holds the elements of a [`TracedView`].
#[derive(Clone)]
pub(super) enum Backing {
    Argument(Rc<ViewArgument>),
    Scratch(Rc<ScratchArray>),
    /// The scalars of a local array, and the types of the scalars of one item.
    Slots(Rc<[Slot]>, Vec<Type>),
}

/// A slice, grid or array while it is traced. Its start, extents and strides are `U64`s that count
/// elements.
#[derive(Clone)]
pub(super) struct TracedView {
    pub backing: Backing,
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

impl TracedView {
    pub fn linear(backing: Backing, start: Value, len: Value) -> Self {
        Self { backing, start, extents: vec![len], strides: vec![Value::u64(1)] }
    }

    pub fn len(&self) -> Value {
        self.extents[0]
    }

    fn require(&self, holds: Value, what: &str) {
        match &self.backing {
            Backing::Argument(view) => {
                ir::require(holds, &format!("{what} in `{}`", view.description.name))
            }
            Backing::Scratch(_) => ir::require(holds, &format!("{what} in a scratch array")),
            Backing::Slots(..) => ir::require(holds, &format!("{what} in an array")),
        }
    }

    /// A size in the narrowest type that is sure to hold it.
    fn narrowed(&self, size: Value) -> Value {
        match &self.backing {
            Backing::Argument(view) if !view.fits_31_bits => size,
            _ => size.convert(Type::U32),
        }
    }

    /// For each axis, whether a team has checked the coordinate before its phase. Each access must ask
    /// exactly once, whatever is known of its index, and an `InPlace` does not.
    fn hoisted_checks(&self, index: &[Value]) -> Vec<bool> {
        let is_in_place = matches!(&self.backing, Backing::Argument(it) if it.description.kind == Kind::InPlaceParam);
        index
            .iter()
            .zip(&self.extents)
            .map(|(&at, &extent)| !is_in_place && team::is_hoisted(at, extent))
            .collect()
    }

    pub fn contains(&self, index: &[Value]) -> Value {
        self.contains_the_rest(index, &self.hoisted_checks(index))
    }

    fn contains_the_rest(&self, index: &[Value], hoisted: &[bool]) -> Value {
        let unchecked = (0..index.len()).filter(|&axis| !hoisted[axis]);
        let inside = unchecked.map(|axis| {
            let (at, extent) = (index[axis], self.extents[axis]);
            // Truncated to 32 bits, a slightly negative index is still above any extent that fits
            // 31 bits.
            let can_be_cut = at.is_within(i32::MIN.into()..=u32::MAX.into());
            if can_be_cut { self.narrowed(at).lt(self.narrowed(extent)) } else { at.lt(extent) }
        });
        inside.fold(Value::bool(true), |all, inside| all & inside)
    }

    /// The position of an element in the backing if `is_inside` holds, and otherwise 0, which can
    /// always be read.
    pub fn position_if(&self, is_inside: Value, index: &[Value]) -> Value {
        let (mut position, mut distance) = (self.narrowed(self.start), Value::u64(0));
        let is_narrow_view = matches!(&self.backing, Backing::Argument(view) if view.fits_31_bits);
        for (&at, &stride) in index.iter().zip(&self.strides) {
            // Elements a constant apart share one address, and their distances are the same for all threads.
            let (base, constant) = match is_narrow_view && is_inside == Value::bool(true) {
                true => at.base_and_constant(),
                false => (at, 0),
            };
            position = position + self.narrowed(base) * self.narrowed(stride);
            distance = distance + stride * constant;
        }
        is_inside.select(position, 0).convert(Type::U64) + distance
    }

    /// The position of an element in the backing. An index that is out of bounds records a fault
    /// and gives position 0.
    pub fn checked_position(&self, index: &[Value]) -> Value {
        let (narrowed, hoisted) = (|size| self.narrowed(size), self.hoisted_checks(index));
        if let Backing::Argument(view) = &self.backing
            && view.is_in_margin(index)
        {
            // The distance along the axis whose stride is 1 is added last, so that neighbours on
            // that axis can share one address register.
            let (mut position, mut distance) = (narrowed(self.start), Value::u64(0));
            for ((&at, &own), &stride) in index.iter().zip(&view.index).zip(&self.strides) {
                let is_unit = stride.known() == Some(1);
                position = position + narrowed(if is_unit { own } else { at }) * narrowed(stride);
                if is_unit {
                    distance = distance + (at - own);
                }
            }
            return position.convert(Type::U64) + distance;
        }
        let inside = self.contains_the_rest(index, &hoisted);
        self.require(inside, "index out of bounds");
        self.position_if(inside, index)
    }

    /// The element at `index`, with a bounds check.
    pub fn element(&self, index: &[Value]) -> Rc<[Slot]> {
        let index = widened(index);
        let position = self.checked_position(&index);
        match &self.backing {
            Backing::Argument(view) if self.start == Value::u64(0) && index == view.index => {
                view.own_slots().unwrap_or_else(|| view.slots_at(position))
            }
            _ => self.in_registers(&index).unwrap_or_else(|| self.at(position)),
        }
    }

    /// The element at `index`, if this is a scratch array that the lanes keep in registers.
    pub fn in_registers(&self, index: &[Value]) -> Option<Rc<[Slot]>> {
        let Backing::Scratch(array) = &self.backing else { return None };
        let variables = (self.start == Value::u64(0)).then(|| array.in_registers(index))??;
        Some(variables.into_iter().map(Slot::Variable).collect())
    }

    /// The element at a position that is known to be in the backing, or to be 0.
    pub fn at(&self, position: Value) -> Rc<[Slot]> {
        match &self.backing {
            Backing::Argument(view) => {
                let only_at_index = view.description.kind.is_row();
                view.usage.set(Usage { only_at_index, ..view.usage.get() });
                view.slots_at(position)
            }
            Backing::Scratch(array) => {
                let ((arrays, index), scratch) = (array.in_memory(position), array.resource());
                arrays.iter().map(|&array| Slot::Shared { array, index, scratch }).collect()
            }
            Backing::Slots(slots, types) if slots.is_empty() => Slot::allocate(types),
            Backing::Slots(slots, types) => {
                let index = position.convert(Type::U32);
                let column = |k| slots.iter().skip(k).step_by(types.len()).cloned().collect();
                (0..types.len()).map(|k| Slot::pick(column(k), index)).collect()
            }
        }
    }

    pub fn slice(&self, from: Option<Value>, to: Option<Value>, inclusive: bool) -> Self {
        let from = from.map_or(Value::u64(0), |from| from.convert(Type::U64));
        let last = to.map_or(self.len(), |to| to.convert(Type::U64));
        let to = last + u32::from(inclusive);
        let inside = from.le(to) & if inclusive { last.lt(self.len()) } else { to.le(self.len()) };
        self.require(inside, "range out of bounds");
        let len = inside.select(wrapping(Binary::Sub, to, from), 0).below(self.len() + 1);
        let from = inside.select(from, 0);
        Self::linear(self.backing.clone(), self.start + from, len)
    }
}
