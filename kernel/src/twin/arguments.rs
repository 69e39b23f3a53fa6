//! Turns the [`Binding`] of each parameter into the [`Val`] that a kernel's twin takes.

use std::cell::Cell;
use std::rc::Rc;

use super::repr::Repr;
use super::slot::Slot;
use super::val::Val;
use super::view::{Backing, TilePlace, TracedView, ViewArgument, offset, widened};
use crate::binding::{Binding, Usage};
use crate::ir::team::Resource;
use crate::ir::{Type, Value};
use crate::param::{Description, Kind};

/// The index and the arguments of one call of a twin.
pub struct Arguments {
    reprs: std::vec::IntoIter<Repr>,
    views: Vec<Option<Rc<ViewArgument>>>,
}

impl Arguments {
    pub(crate) fn new(params: &[Description], index: &[Value], bindings: &[Binding]) -> Self {
        assert_eq!(params.len(), bindings.len());
        let index = promised(index);
        let usize_type = <usize as crate::data::Scalar>::TYPE;
        let coordinates: Vec<_> = index.iter().map(|at| at.convert(usize_type)).collect();
        let bound = params.iter().zip(bindings).enumerate();
        let (mut reprs, views): (Vec<_>, _) =
            bound.map(|(at, (param, binding))| bind(at, param, &index, binding)).unzip();
        reprs.insert(0, Repr::of(&coordinates));
        Self { reprs: reprs.into_iter(), views }
    }

    /// Returns the index on the first call, and then each argument in turn.
    pub fn take<T>(&mut self) -> Val<T> {
        self.reprs.next().expect("a binding for each parameter").typed()
    }

    pub(crate) fn usage(&self) -> Vec<Usage> {
        let usage = |view: &Option<Rc<ViewArgument>>| view.as_ref().map(|view| view.usage.get());
        self.views.iter().map(|view| usage(view).unwrap_or_default()).collect()
    }
}

/// Sizes as `U64`s, with what a skeleton [promises](Binding) of those that it gives in 32 bits.
fn promised(sizes: &[Value]) -> Vec<Value> {
    let promise = |it: Value| if it.fits_u32() { it.bounded(0..=i32::MAX.into()) } else { it };
    widened(sizes).into_iter().map(promise).collect()
}

fn bind(
    position: usize,
    param: &Description,
    index: &[Value],
    binding: &Binding,
) -> (Repr, Option<Rc<ViewArgument>>) {
    let (binding, tile) = match binding {
        Binding::Tile { view, extents } => (&**view, Some(extents)),
        other => (other, None),
    };
    let (address, extents, strides, own, sums, colour_steps, margin) = match binding {
        Binding::Tile { .. } => unreachable!("a tile is part of a view"),
        Binding::Team => return (Repr::of(&[]).referenced(), None),
        Binding::Uniform(values) => return (Repr::of(values), None),
        &Binding::InMemory(base) => {
            let slot = |(&ty, k): (_, u32)| Slot::Memory { ty, base, offset: 8 * k, written: None };
            return (Repr::Slots(param.types.iter().zip(0..).map(slot).collect()), None);
        }
        Binding::View { address, extents, strides, own, sums, colour_steps, margin, .. } => {
            (*address, extents, strides, own.clone(), *sums, colour_steps.clone(), *margin)
        }
    };
    let fits_31_bits = extents.iter().chain(strides).all(|size| size.ty() == Type::U32);
    let [extents, strides] = [extents, strides].map(|sizes| promised(sizes));
    let tile = tile.map(|most| TilePlace::new(index, most, &extents, fits_31_bits));
    let start = match &tile {
        Some(tile) => offset(&tile.origin, &strides),
        None if param.kind.is_row() => offset(index, &strides),
        None => Value::u64(0),
    };
    let usage = Cell::new(Usage {
        only_at_index: param.kind.is_per_index()
            || matches!(param.kind, Kind::Slice | Kind::GridParam),
        only_adds: param.kind == Kind::Atomics,
        reach: None,
    });
    // A row has no element at the kernel's index, even where `row[i]` looks like one.
    let own = own.filter(|_| !param.kind.is_row());
    let view = Rc::new(ViewArgument {
        description: param.clone(),
        resource: Resource::View(position),
        start,
        tile: tile.clone(),
        address,
        index: index.to_vec(),
        own,
        sums,
        colour_steps,
        margin,
        fits_31_bits,
        has_other_writers: matches!(binding, Binding::View { has_other_writers: true, .. }),
        usage,
    });
    let backing = Backing::Argument(view.clone());
    let repr = match param.kind {
        Kind::ElementMut | Kind::ElementRef => {
            let in_memory = || view.slots_at(offset(index, &strides));
            Repr::Slots(view.own_slots().unwrap_or_else(in_memory)).referenced()
        }
        Kind::RowMut | Kind::RowRef => {
            Repr::View(TracedView::linear(backing, start, extents[index.len()])).referenced()
        }
        Kind::Slice | Kind::SegmentMut | Kind::SegmentRef => {
            Repr::View(TracedView::linear(backing, start, extents[0])).referenced()
        }
        Kind::GridParam | Kind::Atomics | Kind::Scatters => {
            Repr::View(TracedView { backing, start, extents, strides })
        }
        Kind::InPlaceParam | Kind::TileParam => {
            let extents = tile.map_or(extents, |tile| tile.extents);
            Repr::View(TracedView { backing, start, extents, strides }).referenced()
        }
        Kind::Offsets | Kind::Uniform | Kind::TeamParam => {
            panic!("`{}` is bound to a view", param.name)
        }
    };
    (repr, Some(view))
}
