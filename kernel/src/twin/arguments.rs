//! Turns what a shader's skeleton has for each parameter into what the twin takes.

use std::cell::Cell;
use std::rc::Rc;

use super::slot::Slot;
use super::val::{Shape, Val};
use super::view::{Parameter, Storage, Usage, View, offset, widened};
use crate::arithmetic::atomic::SharedSums;
use crate::ir::{Type, Value, Variable};
use crate::param::{Description, Kind};

/// One argument of a kernel, inside a shader. Giving an index, or a view's sizes, as `U32`s promises
/// that they and all positions in the view are below 2^31.
#[derive(Debug, Clone)]
pub enum Binding {
    Uniform(Vec<Value>),
    /// A value whose scalars are in read-only memory from this address, each in a word of its own.
    InMemory(Value),
    View {
        /// Of element 0, which must be readable even if the view is empty.
        address: Value,
        extents: Vec<Value>,
        /// In elements, one for each axis.
        strides: Vec<Value>,
        /// Stands in for the element at the kernel's index. The skeleton loads and stores it.
        own: Option<Vec<Variable>>,
        /// Takes what is added to an `Atomic` that is only added to. The skeleton passes it on.
        sums: Option<SharedSums>,
    },
}

/// The index and the arguments of one call of a twin.
pub struct Arguments {
    shapes: std::vec::IntoIter<Shape>,
    views: Vec<Option<Rc<Parameter>>>,
}

impl Arguments {
    pub(crate) fn new(
        names: &[&'static str],
        params: &[Description],
        index: &[Value],
        bindings: &[Binding],
    ) -> Self {
        assert_eq!(params.len(), bindings.len());
        let promised = |at: Value| if at.fits_u32() { at.bounded(0..=i32::MAX.into()) } else { at };
        let index: Vec<_> = widened(index).into_iter().map(promised).collect();
        let usize_type = <usize as crate::data::Scalar>::TYPE;
        let coordinates: Vec<_> = index.iter().map(|at| at.convert(usize_type)).collect();
        let bound = names.iter().zip(params).zip(bindings);
        let (mut shapes, views): (Vec<_>, _) =
            bound.map(|((name, param), binding)| bind(name, param, &index, binding)).unzip();
        shapes.insert(0, Shape::of(&coordinates));
        Self { shapes: shapes.into_iter(), views }
    }

    /// The index, then each argument in turn.
    pub fn take<T>(&mut self) -> Val<T> {
        self.shapes.next().expect("a binding for each parameter").typed()
    }

    pub(crate) fn usage(&self) -> Vec<Usage> {
        let usage = |view: &Option<Rc<Parameter>>| view.as_ref().map(|view| view.usage.get());
        self.views.iter().map(|view| usage(view).unwrap_or_default()).collect()
    }
}

fn bind(
    name: &'static str,
    param: &Description,
    index: &[Value],
    binding: &Binding,
) -> (Shape, Option<Rc<Parameter>>) {
    let (address, extents, strides, own, sums) = match binding {
        Binding::Uniform(values) => return (Shape::of(values), None),
        &Binding::InMemory(base) => {
            let slot =
                |(&ty, k): (_, u32)| Slot::Memory { ty, base, offset: 8 * k, read_only: true };
            return (Shape::Slots(param.types.iter().zip(0..).map(slot).collect()), None);
        }
        Binding::View { address, extents, strides, own, sums } => {
            (*address, extents, strides, own.clone(), *sums)
        }
    };
    let is_narrow = extents.iter().chain(strides).all(|size| size.ty() == Type::U32);
    let (extents, strides) = (widened(extents), widened(strides));
    let usage = Cell::new(Usage {
        only_at_index: !matches!(param.kind, Kind::Atomics | Kind::Scatters),
        only_adds: param.kind == Kind::Atomics,
    });
    // The elements of a row are not the kernel's own, whatever their index.
    let own = own.filter(|_| param.kind != Kind::Row);
    let view = Rc::new(Parameter {
        name,
        description: param.clone(),
        address,
        index: index.to_vec(),
        own,
        sums,
        is_narrow,
        usage,
    });
    let (storage, start) = (Storage::Parameter(view.clone()), Value::u64(0));
    let shape = match param.kind {
        Kind::Own | Kind::OwnRead => {
            let in_memory = || view.slots_at(offset(index, &strides));
            Shape::Slots(view.own_slots().unwrap_or_else(in_memory)).referenced()
        }
        Kind::Row => {
            let row = View::linear(storage, offset(index, &strides), extents[index.len()]);
            Shape::View(row).referenced()
        }
        Kind::Slice => Shape::View(View::linear(storage, start, extents[0])).referenced(),
        Kind::Atomics | Kind::Scatters => Shape::View(View::linear(storage, start, extents[0])),
        Kind::Cells => Shape::View(View { storage, start, extents, strides }),
        Kind::Uniform => panic!("`{name}` is bound to a view"),
    };
    (shape, Some(view))
}
