//! Turns the [`Binding`] of each parameter into the [`Val`] that a kernel's twin takes.

use std::cell::Cell;
use std::rc::Rc;

use super::repr::Repr;
use super::slot::Slot;
use super::val::Val;
use super::view::{Backing, TracedView, ViewArgument, offset, widened};
use crate::binding::{Binding, Usage};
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
        let promised = |at: Value| if at.fits_u32() { at.bounded(0..=i32::MAX.into()) } else { at };
        let index: Vec<_> = widened(index).into_iter().map(promised).collect();
        let usize_type = <usize as crate::data::Scalar>::TYPE;
        let coordinates: Vec<_> = index.iter().map(|at| at.convert(usize_type)).collect();
        let bound = params.iter().zip(bindings);
        let (mut reprs, views): (Vec<_>, _) =
            bound.map(|(param, binding)| bind(param, &index, binding)).unzip();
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

fn bind(
    param: &Description,
    index: &[Value],
    binding: &Binding,
) -> (Repr, Option<Rc<ViewArgument>>) {
    let (address, extents, strides, own, sums, colour_steps, margin) = match binding {
        Binding::Uniform(values) => return (Repr::of(values), None),
        &Binding::InMemory(base) => {
            let slot =
                |(&ty, k): (_, u32)| Slot::Memory { ty, base, offset: 8 * k, read_only: true };
            return (Repr::Slots(param.types.iter().zip(0..).map(slot).collect()), None);
        }
        Binding::View { address, extents, strides, own, sums, colour_steps, margin } => {
            (*address, extents, strides, own.clone(), *sums, colour_steps.clone(), *margin)
        }
    };
    let fits_31_bits = extents.iter().chain(strides).all(|size| size.ty() == Type::U32);
    let (extents, strides) = (widened(extents), widened(strides));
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
        address,
        index: index.to_vec(),
        own,
        sums,
        colour_steps,
        margin,
        fits_31_bits,
        usage,
    });
    let (backing, start) = (Backing::Argument(view.clone()), Value::u64(0));
    let repr = match param.kind {
        Kind::ElementMut | Kind::ElementRef => {
            let in_memory = || view.slots_at(offset(index, &strides));
            Repr::Slots(view.own_slots().unwrap_or_else(in_memory)).referenced()
        }
        Kind::RowMut | Kind::RowRef => {
            let row = TracedView::linear(backing, offset(index, &strides), extents[index.len()]);
            Repr::View(row).referenced()
        }
        Kind::Slice | Kind::SegmentMut | Kind::SegmentRef => {
            Repr::View(TracedView::linear(backing, start, extents[0])).referenced()
        }
        Kind::GridParam | Kind::Atomics | Kind::Scatters => {
            Repr::View(TracedView { backing, start, extents, strides })
        }
        Kind::InPlaceParam => {
            Repr::View(TracedView { backing, start, extents, strides }).referenced()
        }
        Kind::Offsets | Kind::Uniform => panic!("`{}` is bound to a view", param.name),
    };
    (repr, Some(view))
}
