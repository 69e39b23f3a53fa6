//! Device code that the language tests call from another crate.

// The attributes write `unsafe impl`s, which must not count against the program.
#![forbid(unsafe_code)]

pub mod complex;
pub mod generated;
pub mod grids;
pub mod indices;
pub mod lanes;
pub mod teams;

use wakeline::kernel::Element;
use wakeline::prelude::*;

/// A function of one element, to be compared between a space and plain Rust.
#[device]
pub trait Function: 'static {
    /// What it takes.
    type Input: Element + std::fmt::Debug;
    /// What it gives.
    type Output: Element + std::fmt::Debug + PartialEq;

    /// The function.
    fn apply(input: Self::Input) -> Self::Output;
}

/// Applies `F` to each input.
#[kernel]
pub fn evaluate<F: Function>(_i: usize, output: &mut F::Output, input: &F::Input) {
    *output = F::apply(*input);
}

/// A scalar as 64 bits, so that one kernel can serve every type.
#[device]
pub trait Word: wakeline::kernel::Scalar {
    /// Its bits. Rust does not say which NaN an operation gives, so all get the same.
    fn encode(self) -> u64;

    /// The scalar with these low bits.
    fn decode(word: u64) -> Self;
}

macro_rules! words {
    ($($T:ty: |$x:ident| $encode:expr, |$word:ident| $decode:expr;)*) => {$(
        #[device]
        #[allow(clippy::unnecessary_cast)]
        impl Word for $T {
            fn encode(self) -> u64 {
                let $x = self;
                $encode
            }

            fn decode($word: u64) -> Self {
                $decode
            }
        }
    )*};
    ($($integer:ty)*) => {
        words!($($integer: |x| x as u64, |word| word as $integer;)*);
    };
}
words! {
    bool: |x| u64::from(x), |word| word & 1 == 1;
    f32: |x| if x.is_nan() { 0x7fc0_0000 } else { x.to_bits().into() }, |word| f32::from_bits(word as u32);
    f64: |x| if x.is_nan() { 0x7ff8 << 48 } else { x.to_bits() }, |word| f64::from_bits(word);
}
words!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);
