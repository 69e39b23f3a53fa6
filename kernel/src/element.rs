//! The types that views hold, and where each keeps its scalars. An element has the same bytes on
//! the host and on a device.

use crate::data::{Data, Scalar};
use crate::ir::Type;

/// What a view holds: a number, a `bool`, a `#[device] #[repr(u8)]` enum with no fields, or an array
/// or a `#[device] #[repr(C)]` struct of any of them.
///
/// # Safety
/// Only `#[device]` may implement it. All zeros must be a valid value, and `LAYOUT` must give the
/// type's size and the place of each scalar, in the order of [`Data`].
#[diagnostic::on_unimplemented(
    message = "a view cannot hold elements of type `{Self}`",
    label = "not an element type",
    note = "views hold numbers, `bool`, and arrays and structs of those; a struct needs `#[device]` and `#[repr(C)]`",
    note = "an enum needs `#[device]`, a `repr` such as `u8`, and two or more variants with no fields that count from 0"
)]
pub unsafe trait Element: Data {
    #[doc(hidden)]
    const LAYOUT: &'static ElementLayout;
}

/// Where an element keeps its scalars.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum ElementLayout {
    /// It is one scalar.
    Scalar(Type),
    /// An item, so many times over.
    Array(&'static Self, usize),
    /// Its size, and the offset and layout of each field.
    Struct(usize, &'static [(usize, &'static Self)]),
}

impl ElementLayout {
    /// The size in bytes, with any padding.
    pub const fn size(&self) -> u32 {
        match *self {
            Self::Scalar(ty) => ty.size(),
            Self::Array(item, len) => item.size() * len as u32,
            Self::Struct(size, _) => size as u32,
        }
    }

    /// The type of an element that is one scalar.
    pub const fn scalar(&self) -> Option<Type> {
        if let Self::Scalar(ty) = *self { Some(ty) } else { None }
    }

    /// The type and the offset of each scalar, in the order of their offsets.
    pub fn scalars(&self) -> Vec<(Type, u32)> {
        let mut scalars = Vec::new();
        self.for_each_scalar(0, &mut |ty, offset| scalars.push((ty, offset)));
        scalars
    }

    /// Visits the [`scalars`](Self::scalars) of an element that starts at the offset `start`.
    pub fn for_each_scalar(&self, start: u32, visit: &mut impl FnMut(Type, u32)) {
        match *self {
            Self::Scalar(ty) => visit(ty, start),
            Self::Array(item, len) => {
                (0..len as u32)
                    .for_each(|at| item.for_each_scalar(start + at * item.size(), visit));
            }
            Self::Struct(_, fields) => {
                for &(offset, field) in fields {
                    field.for_each_scalar(start + offset as u32, visit);
                }
            }
        }
    }
}

macro_rules! scalars {
    ($($T:ty)*) => {$(
        // SAFETY: it is one scalar of its type's size, and zero is one of its values.
        unsafe impl Element for $T {
            const LAYOUT: &'static ElementLayout = &ElementLayout::Scalar(Self::TYPE);
        }
    )*};
}
scalars!(bool i8 u8 i16 u16 i32 u32 i64 u64 isize usize half::f16 f32 f64);

// SAFETY: an array's items follow each other with no gap, and each may be zero.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const LAYOUT: &'static ElementLayout = &ElementLayout::Array(T::LAYOUT, N);
}
