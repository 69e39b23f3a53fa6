//! `to_le_bytes`, `from_le_bytes` and their relatives, on every number. The `to_` forms are
//! [yielding](crate::method_table) methods.

use super::receiver::Receiver;
use super::val::Val;
use crate::Number;
use crate::arithmetic::bits;
use crate::ir::{Type, Value};

/// How far the byte at each position is shifted in the number.
fn shifts(count: usize, is_big_endian: bool) -> impl Iterator<Item = u32> {
    (0..count).map(move |at| 8 * if is_big_endian { count - 1 - at } else { at } as u32)
}

macro_rules! byte_orders {
    ($($order:ident $is_big_endian:expr,)*) => {pastey::paste! {
        pub trait ByteMethods<const N: usize>: Number {$(
            fn [<__device_to_ $order _bytes>](&mut self) -> [u8; N];

            fn [<__device_from_ $order _bytes>](bytes: [u8; N]) -> Self;

            fn [<__method_to_ $order _bytes>](&mut self, this: Receiver<Self>) -> Val<[u8; N]> {
                let bits = bits::unsigned(this.by_value().value());
                let bytes = shifts(N, $is_big_endian).map(|shift| (bits >> shift).convert(Type::U8));
                Val::of(&Vec::from_iter(bytes))
            }

            fn [<trace_from_ $order _bytes>](bytes: Val<[u8; N]>) -> Val<Self> {
                let ty = Self::TYPE.unsigned();
                let placed = bytes.values().into_iter().zip(shifts(N, $is_big_endian));
                let bits = placed.fold(Value::constant(ty, 0), |bits, (byte, shift)| bits | byte.convert(ty) << shift);
                Val::scalar(bits.bitcast(Self::TYPE))
            }
        )*}

        macro_rules! implement {
            ($T:ty) => {
                impl ByteMethods<{ size_of::<$T>() }> for $T {$(
                    #[inline(always)]
                    fn [<__device_to_ $order _bytes>](&mut self) -> [u8; size_of::<$T>()] {
                        self.[<to_ $order _bytes>]()
                    }

                    #[inline(always)]
                    fn [<__device_from_ $order _bytes>](bytes: [u8; size_of::<$T>()]) -> Self {
                        Self::[<from_ $order _bytes>](bytes)
                    }
                )*}
            };
        }
    }};
}
byte_orders!(le false, be true, ne cfg!(target_endian = "big"),);

macro_rules! numbers {
    ($($T:ty)*) => {$(implement!($T);)*};
}
numbers!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize f32 f64);
