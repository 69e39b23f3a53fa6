//! The GPU's side of [`InPlace`](crate::InPlace).
//!
//! The skeleton keeps the own cell in variables and stores it last, and no thread writes another
//! colour. So the cells that are read from memory do not change during the dispatch.

use std::iter;
use std::rc::Rc;

use super::receiver::{Receiver, StandIn};
use super::repr::Repr;
use super::slot::Slot;
use super::val::{Val, dummy};
use super::view::{TracedView, offset, widened};
use super::view_methods::{extents_method, forward};
use crate::Data;
use crate::arithmetic::integer::wrapping;
use crate::handles::{Cells, InPlaceCells};
use crate::index::{IndexOf, Rank};
use crate::ir::{self, Binary, Type, Value};

#[doc(hidden)]
impl<T: Data, const R: usize> InPlaceCells<T, R> {
    extents_method!();

    #[inline(always)]
    pub fn __device_set(&mut self, value: T) {
        self.set(value);
    }

    pub fn __method_set(&mut self, this: Receiver<Self>, value: Val<T>) -> Val<()> {
        Repr::Slots(own_cell(&this.place.view::<T>())).assign(&value.0);
        dummy()
    }
}

impl<T: Data, const R: usize> Val<InPlaceCells<T, R>>
where
    (): Rank<R>,
{
    pub fn receiver(&self) -> StandIn<InPlaceCells<T, R>> {
        // SAFETY: it has no elements, so nothing is ever accessed through the pointer.
        self.lending(unsafe { InPlaceCells::new(Cells::EMPTY, [0; R], None) })
    }

    /// The value can be taken now, since Rust lets no reference to it outlive a `set`.
    pub fn index(&self, index: Val<IndexOf<R>>) -> Val<T> {
        let (view, index) = (self.0.view::<T>(), widened(&index.values()));
        let parameter = view.argument();
        let own = Repr::Slots(own_cell(&view));
        if index == parameter.index {
            return own.typed();
        }
        let position = view.checked_position(&index);
        // An index that is out of bounds has faulted already, so only one that fits matters.
        let ty = if parameter.fits_31_bits { Type::U32 } else { Type::U64 };
        let distances = iter::zip(&index, &parameter.index)
            .map(|(at, own)| wrapping(Binary::Sub, at.convert(ty), own.convert(ty)));
        let distances: Vec<_> = distances.collect();
        let is_own = are_zero(distances.iter().copied());
        let has_own_colour = match &parameter.colour_steps {
            Some(steps) => {
                let sizes =
                    distances.into_iter().map(|it| it.min(wrapping(Binary::Sub, it.like(0), it)));
                are_zero(sizes.zip(steps).map(|(size, step)| size % step.convert(ty)))
            }
            None => are_zero(distances.into_iter().reduce(|a, b| a ^ b).map(|sum| sum & 1)),
        };
        let message =
            format!("read of another cell of the same colour in `{}`", parameter.description.name);
        ir::require(is_own | !has_own_colour, &message);
        let values = iter::zip(own.values(), Repr::Slots(parameter.slots_at(position)).values());
        Val::of(&values.map(|(own, other)| is_own.select(own, other)).collect::<Vec<_>>())
    }
}

fn are_zero(numbers: impl IntoIterator<Item = Value>) -> Value {
    numbers.into_iter().fold(Value::bool(true), |all, number| all & number.equals(0))
}

fn own_cell(view: &TracedView) -> Rc<[Slot]> {
    let parameter = view.argument();
    let in_memory = || parameter.slots_at(offset(&parameter.index, &view.strides));
    parameter.own_slots().unwrap_or_else(in_memory)
}
