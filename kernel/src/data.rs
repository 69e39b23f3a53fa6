//! The types that pass between the host and a kernel. Each is flattened to a list of scalars, which
//! is all that the IR knows.

use half::f16;

use crate::ir::{Type, Value};

/// What a kernel takes by value, keeps in a variable or returns: `bool`, numbers of up to 64 bits,
/// and arrays, tuples, `Option`s, `Result`s and [`#[device]`](macro@crate::device) structs and enums
/// of those.
///
/// # Safety
/// Only `#[device]` may implement it. `SCALARS`, `to_bits` and `from_bits` must agree on the
/// scalars and their order, because a shader finds the address of a view by counting the scalars of
/// the arguments before it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not kernel data",
    note = "kernels hold `bool`, numbers of up to 64 bits, and arrays, tuples, `Option`s, `Result`s and `#[device]` structs and enums of those"
)]
pub unsafe trait Data: Copy + Send + Sync + 'static {
    /// How many scalars a value flattens to.
    #[doc(hidden)]
    const SCALARS: usize;

    /// How many variants an enum has. With more than one, the first scalar is a tag.
    #[doc(hidden)]
    const VARIANTS: u32 = 1;

    /// Passes each scalar's type and zero-extended bits to `sink`.
    #[doc(hidden)]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64));

    /// Builds a value, taking each scalar from the low bits of what `next` returns for its type.
    #[doc(hidden)]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self;

    /// The type of each scalar.
    #[doc(hidden)]
    fn types() -> Vec<Type> {
        let mut types = Vec::with_capacity(Self::SCALARS);
        Self::from_bits(&mut |ty| {
            types.push(ty);
            0
        });
        types
    }
}

/// The scalars of `data`, as IR constants.
pub fn constants<T: Data>(data: &T) -> Vec<Value> {
    let mut values = Vec::with_capacity(T::SCALARS);
    data.to_bits(&mut |ty, bits| values.push(Value::constant(ty, bits)));
    values
}

/// The value whose scalars are all zero.
#[inline(always)]
pub fn zeroed<T: Data>() -> T {
    T::from_bits(&mut |_| 0)
}

/// Keeps other crates from implementing [`Scalar`] and `Index`, since unsafe code relies on their
/// layout.
pub trait Sealed {}

impl<T: Sealed, const N: usize> Sealed for [T; N] {}

/// `bool`, `f16` or a [`Number`](super::Number).
#[diagnostic::on_unimplemented(
    message = "a kernel cannot do this with a value of type `{Self}`",
    note = "it takes `bool` or a number of up to 64 bits"
)]
pub trait Scalar: Data + PartialOrd + Default + std::fmt::Debug + Sealed {
    #[doc(hidden)]
    const TYPE: Type;
}

macro_rules! scalars {
    ($($scalar:ty: $ty:expr, $to_bits:expr, $from_bits:expr;)*) => {$(
        impl Sealed for $scalar {}

        impl Scalar for $scalar {
            const TYPE: Type = $ty;
        }

        // SAFETY: `SCALARS` is 1, and `to_bits` and `from_bits` each handle one scalar of type
        // `TYPE`.
        unsafe impl Data for $scalar {
            const SCALARS: usize = 1;

            #[inline]
            fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
                sink(Self::TYPE, $to_bits(*self));
            }

            #[inline]
            fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
                $from_bits(next(Self::TYPE))
            }
        }
    )*};
}
scalars! {
    bool: Type::Bool, u64::from, |bits| bits & 1 != 0;
    i8: Type::I8, |x| u64::from(x as u8), |bits| bits as i8;
    u8: Type::U8, u64::from, |bits| bits as u8;
    i16: Type::I16, |x| u64::from(x as u16), |bits| bits as i16;
    u16: Type::U16, u64::from, |bits| bits as u16;
    i32: Type::I32, |x| u64::from(x as u32), |bits| bits as i32;
    u32: Type::U32, u64::from, |bits| bits as u32;
    i64: Type::I64, |x| x as u64, |bits| bits as i64;
    u64: Type::U64, |x| x, |bits| bits;
    isize: if isize::BITS == 64 { Type::I64 } else { Type::I32 }, |x| x as usize as u64, |bits| bits as isize;
    usize: if usize::BITS == 64 { Type::U64 } else { Type::U32 }, |x| x as u64, |bits| bits as usize;
    f16: Type::F16, |x| u64::from(f16::to_bits(x)), |bits| f16::from_bits(bits as u16);
    f32: Type::F32, |x| u64::from(f32::to_bits(x)), |bits| f32::from_bits(bits as u32);
    f64: Type::F64, f64::to_bits, f64::from_bits;
}

// SAFETY: `SCALARS`, `to_bits` and `from_bits` each cover the scalars of `N` values of `T`, in
// order.
unsafe impl<T: Data, const N: usize> Data for [T; N] {
    const SCALARS: usize = N * T::SCALARS;

    #[inline]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
        self.iter().for_each(|item| item.to_bits(sink));
    }

    #[inline]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
        std::array::from_fn(|_| T::from_bits(next))
    }
}

// SAFETY: it has exactly the scalars of the value inside.
unsafe impl<T: Data> Data for std::num::Wrapping<T> {
    const SCALARS: usize = T::SCALARS;

    #[inline]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
        self.0.to_bits(sink);
    }

    #[inline]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
        Self(T::from_bits(next))
    }
}

macro_rules! tuples {
    ($(($($T:ident $position:tt)*))*) => {$(
        // SAFETY: `SCALARS`, `to_bits` and `from_bits` each cover all the fields, in order.
        #[allow(unused_variables, clippy::unused_unit, reason = "`()` has no fields")]
        unsafe impl<$($T: Data),*> Data for ($($T,)*) {
            const SCALARS: usize = 0 $(+ $T::SCALARS)*;

            #[inline]
            fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
                $(self.$position.to_bits(sink);)*
            }

            #[inline]
            fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
                ($($T::from_bits(next),)*)
            }
        }
    )*};
}

/// Calls a macro with the type parameters and field numbers of each tuple of 1 to 8 items.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $implement! {
            (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4)
            (A 0 B 1 C 2 D 3 E 4 F 5) (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
            (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
        }
    };
}
pub(crate) use for_each_tuple;
for_each_tuple!(tuples);

tuples!(());
