//! What a `Val` holds, without its Rust type.

use std::rc::Rc;

use super::slot::Slot;
use super::view::{Backing, TracedView};
use crate::data::Data;
use crate::ir::{self, Value};
use crate::tuning::MAX_SNAPSHOT_VALUES;

/// The representation of a value or a place while it is traced.
#[derive(Clone)]
pub(super) enum Repr {
    /// A value that is `Data`, as one slot for each scalar.
    Slots(Rc<[Slot]>),
    /// A slice, or a handle such as `Grid`.
    View(TracedView),
    /// A reference. References exist only while tracing, and leave nothing in the shader.
    Reference(Rc<Repr>),
}

impl Repr {
    pub fn of(values: &[Value]) -> Self {
        Self::Slots(values.iter().copied().map(Slot::Value).collect())
    }

    pub fn slots(&self) -> &Rc<[Slot]> {
        match self {
            Self::Slots(slots) => slots,
            _ => unreachable!("data is made of slots"),
        }
    }

    pub fn values(&self) -> Vec<Value> {
        self.slots().iter().map(Slot::get).collect()
    }

    pub fn assign(&self, from: &Self) {
        self.slots().iter().zip(from.values()).for_each(|(slot, value)| slot.set(value));
    }

    /// A copy of the present contents, which later writes do not change.
    pub fn snapshot(&self) -> Self {
        match self {
            Self::Slots(slots)
                if slots.len() > MAX_SNAPSHOT_VALUES
                    && matches!(slots[0], Slot::Element { .. }) =>
            {
                Self::Slots(Slot::copies(slots))
            }
            Self::Slots(_) => Self::of(&self.values()),
            other => other.clone(),
        }
    }

    /// This place if it can be written, and otherwise a new place that holds the same value.
    pub fn writable(&self) -> Self {
        let mut repr = self.clone();
        if let Self::Slots(slots) | Self::View(TracedView { backing: Backing::Slots(slots, _), .. }) =
            &mut repr
            && !slots.iter().all(Slot::is_writable)
        {
            *slots = Slot::copies(slots);
        }
        repr
    }

    pub fn referenced(self) -> Self {
        Self::Reference(Rc::new(self))
    }

    pub fn target(&self) -> &Self {
        match self {
            Self::Reference(target) => target,
            _ => unreachable!("not a reference"),
        }
    }

    /// The elements of a slice, a handle or an array of `T`. Rust coerces arrays to slices, so a
    /// `Val<[T]>` may hold either.
    pub fn view<T: Data>(&self) -> TracedView {
        if let Self::View(view) = self {
            return view.clone();
        }
        let Some(len) = self.slots().len().checked_div(T::SCALARS) else {
            ir::reject("it has an array of items with no size");
            return Self::of(&[]).view::<u32>();
        };
        let backing = Backing::Slots(self.slots().clone(), T::types());
        TracedView::linear(backing, Value::u64(0), Value::u64(len as u64))
    }
}
