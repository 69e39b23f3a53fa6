//! What a `Val` holds, without its Rust type.

use std::any::Any;
use std::rc::Rc;

use super::slot::Slot;
use super::view::{Backing, TracedView};
use crate::data::Data;
use crate::ir::{self, Type, Value};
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
    /// A tuple or an `Option` that is not `Data`, since it holds a reference or the like: its items,
    /// or its tag and what `Some` holds.
    Parts(Rc<[Repr]>),
    Object(Rc<dyn Object>),
    /// The message of an `expect`.
    Text(&'static str),
}

/// A closure or an iterator, which exists only while tracing. The methods are those of [`Repr`].
pub(super) trait Object: Any {
    fn snapshot(&self) -> Repr;

    fn variable(&self) -> Repr {
        self.snapshot()
    }

    /// Whether it can be changed where it is.
    fn is_writable(&self) -> bool {
        true
    }
}

impl Repr {
    pub fn of(values: &[Value]) -> Self {
        Self::Slots(values.iter().copied().map(Slot::Value).collect())
    }

    /// The values side by side, as in a tuple.
    pub fn joined(parts: &[Self]) -> Self {
        if parts.iter().all(|part| matches!(part, Self::Slots(_))) {
            Self::of(&parts.iter().flat_map(Self::values).collect::<Vec<_>>())
        } else {
            Self::Parts(parts.into())
        }
    }

    /// The tag of an [enum](crate::enums).
    pub fn tag(&self) -> Value {
        match self {
            Self::Parts(parts) => parts[0].tag(),
            data => data.slots()[0].get(),
        }
    }

    /// What an `Option` holds if it is `Some`.
    pub fn payload(&self) -> Self {
        match self {
            Self::Parts(parts) => parts[1].clone(),
            data => Self::Slots(data.slots()[1..].into()),
        }
    }

    pub fn parts(&self) -> &[Self] {
        let Self::Parts(parts) = self else { unreachable!("not made of parts") };
        parts
    }

    pub fn object<T: Object>(&self) -> &T {
        let Self::Object(object) = self else { unreachable!("not a closure or an iterator") };
        (&**object as &dyn Any).downcast_ref().expect("a `Val`'s type says which it is")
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
            Self::Parts(parts) => Self::Parts(parts.iter().map(Self::snapshot).collect()),
            Self::Object(object) => object.snapshot(),
            other => other.clone(),
        }
    }

    /// A new place that can be written, with the present contents.
    pub fn variable(&self) -> Self {
        match self {
            Self::Slots(slots) => Self::Slots(Slot::copies(slots)),
            Self::Parts(parts) => Self::Parts(parts.iter().map(Self::variable).collect()),
            Self::Object(object) => object.variable(),
            other => other.snapshot(),
        }
    }

    /// What a `move` closure keeps of this variable.
    pub fn moved(&self) -> Self {
        match self {
            Self::Slots(slots) if !slots.iter().any(Slot::is_writable) => self.clone(),
            _ => self.variable(),
        }
    }

    /// `then` where the condition holds, and `otherwise` elsewhere. Both have the same type.
    pub fn select(condition: Value, then: &Self, otherwise: &Self) -> Self {
        match (then, otherwise) {
            (Self::Slots(_), _) => {
                let pairs = then.values().into_iter().zip(otherwise.values());
                Self::of(&pairs.map(|(a, b)| condition.select(a, b)).collect::<Vec<_>>())
            }
            (Self::Parts(then), Self::Parts(otherwise)) => {
                let pairs = then.iter().zip(otherwise.iter());
                Self::Parts(pairs.map(|(a, b)| Self::select(condition, a, b)).collect())
            }
            (Self::Reference(then), Self::Reference(otherwise)) => {
                let target = match (&**then, &**otherwise) {
                    // An array that has been coerced to a slice may be of any length.
                    (Self::Slots(then), Self::Slots(otherwise))
                        if then.len() == otherwise.len() =>
                    {
                        let index = condition.convert(Type::U32);
                        let either = |(a, b): (&Slot, &Slot)| Slot::OneOf {
                            index,
                            slots: [b.clone(), a.clone()].into(),
                        };
                        Self::Slots(then.iter().zip(otherwise.iter()).map(either).collect())
                    }
                    (Self::Slots(_), _) => then.not_selectable(),
                    _ => Self::select(condition, then, otherwise),
                };
                target.referenced()
            }
            _ => then.not_selectable(),
        }
    }

    /// Rejects the shader, and returns something of the right type.
    pub fn not_selectable(&self) -> Self {
        ir::reject("it chooses between two slices, closures or iterators at run time");
        self.clone()
    }

    /// This place if it can be written, and otherwise a new place that holds the same value.
    pub fn writable(&self) -> Self {
        match self {
            Self::Parts(parts) => return Self::Parts(parts.iter().map(Self::writable).collect()),
            Self::Object(object) if !object.is_writable() => return self.variable(),
            _ => {}
        }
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

    /// The place behind any number of references.
    pub fn behind_references(&self) -> &Self {
        if let Self::Reference(target) = self { target.behind_references() } else { self }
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
