//! The standard enums that are [`Data`].
//!
//! Like a `#[device]` enum, each flattens to a `U32` *tag*, which is the position of its variant,
//! followed by the fields of all the variants in order. Those of the other variants mean nothing.
//! A tag that no variant has stands for the first variant, so any bits make a valid value.
//! An enum that can be an [element](crate::Element) has the integer of its `repr` for a tag.

use std::cmp::Ordering;

use crate::data::Data;
use crate::ir::Type;

/// Passes the scalars of a field to `sink`, or zeros if the field belongs to another variant.
#[inline]
pub fn field_to_bits<T: Data>(field: Option<&T>, sink: &mut impl FnMut(Type, u64)) {
    match field {
        Some(field) => field.to_bits(sink),
        None => {
            T::from_bits(&mut |ty| {
                sink(ty, 0);
                0
            });
        }
    }
}

// SAFETY: `SCALARS`, `to_bits` and `from_bits` each cover the tag and then a `T`.
unsafe impl<T: Data> Data for Option<T> {
    const SCALARS: usize = 1 + T::SCALARS;
    const VARIANTS: u32 = 2;

    #[inline]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
        sink(Type::U32, self.is_some().into());
        field_to_bits(self.as_ref(), sink);
    }

    #[inline]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
        let (tag, value) = <(u32, T)>::from_bits(next);
        (tag == 1).then_some(value)
    }
}

// SAFETY: `SCALARS`, `to_bits` and `from_bits` each cover the tag, a `T` and then an `E`.
unsafe impl<T: Data, E: Data> Data for Result<T, E> {
    const SCALARS: usize = 1 + T::SCALARS + E::SCALARS;
    const VARIANTS: u32 = 2;

    #[inline]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
        sink(Type::U32, self.is_err().into());
        field_to_bits(self.as_ref().ok(), sink);
        field_to_bits(self.as_ref().err(), sink);
    }

    #[inline]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
        let (tag, value, error) = <(u32, T, E)>::from_bits(next);
        if tag == 1 { Err(error) } else { Ok(value) }
    }
}

// SAFETY: `SCALARS`, `to_bits` and `from_bits` each cover the tag alone.
unsafe impl Data for Ordering {
    const SCALARS: usize = 1;
    const VARIANTS: u32 = 3;

    #[inline]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
        sink(Type::U32, (*self as i64 + 1) as u64);
    }

    #[inline]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
        match u32::from_bits(next) {
            1 => Self::Equal,
            2 => Self::Greater,
            _ => Self::Less,
        }
    }
}
