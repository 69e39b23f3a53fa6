//! The types that cross between the host and a kernel.

use crate::ir::{Type, Value};

/// What a kernel takes by value, keeps in a variable or returns: `bool`, 32- and 64-bit numbers,
/// and arrays, tuples and [`#[device]`](macro@crate::kernel::device) structs of those.
///
/// # Safety
/// Only the attribute may implement it. Its hidden items must all go through the same scalars, since
/// a shader finds the addresses of its views by counting those of the values before them.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not kernel data",
    note = "kernels hold `bool`, 32- and 64-bit numbers, and arrays, tuples and `#[device]` structs of those"
)]
pub unsafe trait Data: Copy + Send + Sync + 'static {
    /// How many scalars this flattens to.
    #[doc(hidden)]
    const SCALARS: usize;

    /// Gives each scalar's type and bits, zero-extended.
    #[doc(hidden)]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64));

    /// Takes each scalar from the low bits of what `next` gives for its type.
    #[doc(hidden)]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self;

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

/// The scalars of `data`, as constants.
pub fn constants<T: Data>(data: &T) -> Vec<Value> {
    let mut values = Vec::with_capacity(T::SCALARS);
    data.to_bits(&mut |ty, bits| values.push(Value::constant(ty, bits)));
    values
}

#[inline(always)]
pub fn zeroed<T: Data>() -> T {
    T::from_bits(&mut |_| 0)
}

/// Unsafe code relies on the layout of elements and indices, so no other crate may add any.
pub trait Sealed {}

impl<T: Sealed, const N: usize> Sealed for [T; N] {}

/// What a view holds: a 32- or 64-bit number, or an array of them.
#[diagnostic::on_unimplemented(
    message = "a view cannot hold elements of type `{Self}`",
    note = "views hold 32- and 64-bit numbers, and arrays of them"
)]
pub trait Element: Data + bytemuck::Pod + Sealed {
    /// The type of all its scalars.
    #[doc(hidden)]
    const SCALAR: Type;
}

/// `bool` or a [`Number`](super::Number).
#[diagnostic::on_unimplemented(
    message = "a kernel cannot do this with a value of type `{Self}`",
    note = "it takes `bool` or a 32- or 64-bit number"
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

        // SAFETY: each item has the one scalar.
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
    i32: Type::I32, |x| u64::from(x as u32), |bits| bits as i32;
    u32: Type::U32, u64::from, |bits| bits as u32;
    i64: Type::I64, |x| x as u64, |bits| bits as i64;
    u64: Type::U64, |x| x, |bits| bits;
    isize: if isize::BITS == 64 { Type::I64 } else { Type::I32 }, |x| x as usize as u64, |bits| bits as isize;
    usize: if usize::BITS == 64 { Type::U64 } else { Type::U32 }, |x| x as u64, |bits| bits as usize;
    f32: Type::F32, |x| u64::from(f32::to_bits(x)), |bits| f32::from_bits(bits as u32);
    f64: Type::F64, f64::to_bits, f64::from_bits;
}

impl<T: Element, const N: usize> Element for [T; N] {
    const SCALAR: Type = T::SCALAR;
}

// SAFETY: each item goes through the scalars of a `T`, `N` times.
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

macro_rules! tuples {
    ($(($($T:ident $position:tt)*))*) => {$(
        // SAFETY: each item goes through the fields in order.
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

/// Calls a macro with the items and positions of each tuple that is `Data`.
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
