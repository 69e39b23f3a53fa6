//! Builds structs, tuples and enums, and takes them apart.
//!
//! The macro cannot tell a struct from a variant, and does not know the order of the fields. So it
//! writes a *selector*, a closure such as `|x| x.field`, which works whatever the field's privacy,
//! generics or crate. Calling it on real values shows which scalars it picks. A struct counts as an
//! [enum](crate::enums) with one variant, and neither has a tag.

use super::repr::Repr;
use super::val::Val;
use crate::data::{Data, constants, for_each_tuple};
use crate::ir::{self, Value};

impl<T: Data> Val<T> {
    /// A field of this place.
    pub fn field<F: Data>(&self, part: fn(T) -> F) -> Val<F> {
        self.scalars_from(offset_of(0, part))
    }

    /// A field that has a number for a name. Only [`WithReferences`] needs the position.
    pub fn item<F: Data>(&self, part: fn(T) -> F, _position: isize) -> Val<F> {
        self.field(part)
    }

    /// A field of one variant. It means nothing unless this is that variant.
    pub fn variant_field<F: Data>(&self, part: fn(T) -> Option<F>) -> Val<F> {
        let tag = tag_of(|value| part(value).is_some());
        self.scalars_from(offset_of(tag, |value| part(value).expect("the tag is the variant's")))
    }

    /// A field that has a name. Only a [struct of views](super::view_struct) needs the name.
    pub fn named_field<F: Data>(&self, part: fn(T) -> F, _name: &str) -> Val<F> {
        self.field(part)
    }

    pub fn named_variant_field<F: Data>(&self, part: fn(T) -> Option<F>, _name: &str) -> Val<F> {
        self.variant_field(part)
    }

    fn scalars_from<F: Data>(&self, first: usize) -> Val<F> {
        Repr::Slots(self.0.slots()[first..first + F::SCALARS].into()).typed()
    }

    /// Whether this is the variant for which `test` holds.
    pub fn is_variant(&self, test: fn(T) -> bool) -> Val<bool> {
        let has_tag = T::VARIANTS > 1;
        Val::scalar(if has_tag { self.0.tag().equals(tag_of(test)) } else { Value::bool(true) })
    }

    /// Whether this matches a pattern that is a literal, a constant or a variant with no fields.
    pub fn is_constant(&self, constant: T) -> Val<bool> {
        let expected = constants(&constant);
        // A scalar belongs to another variant if changing it leaves the value as it was.
        let matters = |position| {
            let bits = expected.iter().enumerate();
            let changed =
                bits.map(|(at, it)| it.known_bits().unwrap_or(0) ^ u64::from(at == position));
            constants(&from_scalars::<T>(changed)) != expected
        };
        let tests = (0..T::SCALARS).filter(|&position| matters(position));
        let tests = tests.map(|at| self.0.slots()[at].get().equals(expected[at]));
        Val::scalar(tests.fold(Value::bool(true), |all, holds| all & holds))
    }

    /// The struct or the variant for which `test` holds, with fields for `with_field` to fill in.
    /// The first closure is never called: it gives the type, and has rustc check the literal.
    pub fn blank(_: impl FnOnce() -> T, test: fn(T) -> bool) -> Self {
        Self::of(&constants(&variant::<T>(tag_of(test))))
    }

    pub fn with_field<F: Data>(self, part: fn(T) -> Option<F>, value: &Val<F>) -> Self {
        let tag = tag_of(|value| part(value).is_some());
        let first = offset_of(tag, |value| part(value).expect("the tag is the variant's"));
        let mut values = self.values();
        values[first..first + F::SCALARS].copy_from_slice(&value.values());
        Self::of(&values)
    }
}

impl<T> Val<T> {
    /// The type that a part of a pattern has when it is matched against `whole`. As in Rust, that
    /// is a reference if `whole` is one. The closure is never called.
    pub fn part_type<P>(whole: &Self, _: impl FnOnce(T) -> P) -> PartType<P> {
        PartType { is_reference: matches!(whole.0, Repr::Reference(_)), ty: Val::inference_slot() }
    }
}

/// See [`Val::part_type`].
pub struct PartType<P> {
    is_reference: bool,
    ty: Val<P>,
}

impl<P> PartType<P> {
    /// The value that the part is matched against, given its place.
    pub fn of<F>(self, place: Val<F>) -> Val<P> {
        let repr = if self.is_reference { place.0.referenced() } else { place.0 };
        Val::infer_as(&self.ty, repr.typed())
    }
}

/// The value with these scalars, followed by zeros.
fn from_scalars<T: Data>(mut bits: impl Iterator<Item = u64>) -> T {
    T::from_bits(&mut |_| bits.next().unwrap_or(0))
}

/// The variant with this tag, and zeros in its fields.
pub(super) fn variant<T: Data>(tag: u32) -> T {
    from_scalars(std::iter::once(tag.into()))
}

fn tag_of<T: Data>(test: impl Fn(T) -> bool) -> u32 {
    (0..T::VARIANTS).find(|&tag| test(variant(tag))).expect("a selector names a variant")
}

/// The position of a field's first scalar among the scalars of `T`.
///
/// It calls `part` on real values of the variant `tag` in which each other scalar holds one bit of
/// its own position, and reads that bit back from the result. One bit is all that the first scalar
/// of every type can hold: a `bool` has two values, and an enum with a tag at least two variants.
fn offset_of<T: Data, F: Data>(tag: u32, part: impl Fn(T) -> F) -> usize {
    let digit = |digit: u32| {
        let mark = |at| if at == 0 { tag.into() } else { at >> digit & 1 };
        let marked = from_scalars((0_u64..).map(mark));
        let first = constants(&part(marked)).first().and_then(|first| first.known_bits());
        (first.unwrap_or(0) as usize) << digit
    };
    (0..T::SCALARS.next_power_of_two().ilog2()).map(digit).sum()
}

/// Takes apart a tuple that is not `Data`, such as the `(usize, &f64)` that `enumerate` yields.
/// Method lookup prefers [`Val::item`] wherever that applies.
pub trait WithReferences<T> {
    /// The item at `position`, which counts from the end if it is negative.
    fn item<F>(&self, part: impl FnOnce(T) -> F, position: isize) -> Val<F>;
}

/// Turns a tuple of `Val`s into the `Val` of a tuple.
pub trait Tuple {
    type Items;
    fn tuple(self) -> Val<Self::Items>;
}

macro_rules! tuples {
    ($(($($T:ident $position:tt)*))*) => {$(
        impl<$($T),*> Tuple for ($(Val<$T>,)*) {
            type Items = ($($T,)*);

            fn tuple(self) -> Val<Self::Items> {
                Repr::joined(&[$(self.$position.0),*]).typed()
            }
        }

        impl<$($T),*> WithReferences<($($T,)*)> for Val<($($T,)*)> {
            fn item<Item>(&self, _: impl FnOnce(($($T,)*)) -> Item, position: isize) -> Val<Item> {
                let items = self.0.parts();
                items[position.rem_euclid(items.len() as isize) as usize].clone().typed()
            }
        }
    )*};
}
for_each_tuple!(tuples);

/// Matches an `Option` that is not `Data`, such as the `Option<&f64>` that a slice's `get` returns.
/// Method lookup prefers the methods of `Val` wherever those apply.
pub trait OptionalReference<T> {
    fn variant_field(&self, part: impl FnOnce(Option<T>) -> Option<T>) -> Val<T>;

    fn is_variant(&self, test: impl FnOnce(Option<T>) -> bool) -> Val<bool>;

    fn is_constant(&self, constant: Option<T>) -> Val<bool>;
}

impl<T> OptionalReference<T> for Val<Option<T>> {
    fn variant_field(&self, _: impl FnOnce(Option<T>) -> Option<T>) -> Val<T> {
        self.0.payload().typed()
    }

    fn is_variant(&self, test: impl FnOnce(Option<T>) -> bool) -> Val<bool> {
        Val::scalar(self.0.tag().equals(u32::from(!test(None))))
    }

    fn is_constant(&self, constant: Option<T>) -> Val<bool> {
        if constant.is_some() {
            ir::reject("it matches against a constant that holds a reference");
        }
        Val::scalar(self.0.tag().equals(0))
    }
}
