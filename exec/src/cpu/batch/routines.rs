//! The operations that machine code leaves to Rust. A float function here is the very one that native
//! kernels call, so it gives the same bits.
//!
//! A routine gets the numbers of all lanes, active or not, and so must take any bits.

use std::iter::zip;

use wakeline_kernel::Float;
use wakeline_kernel::ir::{Binary, BinaryFunction, Operation, Type, Unary, UnaryFunction};

use super::frame::STAGED_BYTES;

/// Its arguments are an address and a count. That many numbers lie at the address, and as many again
/// [`STAGED_BYTES`] further on. They are the operands, and the results replace them.
pub(super) type Routine = unsafe extern "sysv64" fn(*mut u8, usize);

/// A routine whose body gets the two lists as slices of `$T`.
macro_rules! routine {
    ($T:ty, |$first:pat_param, $second:pat_param| $body:expr) => {{
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw,fma,popcnt")]
        fn body($first: &mut [$T], $second: &mut [$T]) {
            $body
        }

        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw,fma,popcnt")]
        unsafe extern "sysv64" fn routine(staged: *mut u8, count: usize) {
            // SAFETY: the code passes a part of its frame that has room for both lists. A frame is
            // aligned and initialised, and any bits are a number.
            let list = |at: u32| unsafe {
                std::slice::from_raw_parts_mut(staged.add(at as usize).cast(), count)
            };
            body(list(0), list(STAGED_BYTES));
        }
        routine as Routine
    }};
}

/// A routine for each type of float, which runs the statement on each pair of numbers.
macro_rules! on_floats {
    ($ty:ident, |$x:ident, $y:pat_param| $statement:expr) => {
        match $ty {
            Type::F32 => routine!(f32, |xs, ys| for ($x, $y) in zip(xs, ys) {
                $statement
            }),
            _ => routine!(f64, |xs, ys| for ($x, $y) in zip(xs, ys) {
                $statement
            }),
        }
    };
}

pub(super) fn unary(function: UnaryFunction, ty: Type) -> Routine {
    macro_rules! methods {
        ($($Function:ident $method:ident,)*) => {
            match function {
                $(UnaryFunction::$Function => on_floats!(ty, |x, _| *x = Float::$method(*x)),)*
                _ => unreachable!("{function:?} is one instruction"),
            }
        };
    }
    methods! {
        Round round, Cbrt cbrt, Exp exp, Exp2 exp2, ExpM1 exp_m1, Ln ln, Ln1p ln_1p, Log2 log2,
        Log10 log10, Sinh sinh, Cosh cosh, Tanh tanh, Asinh asinh, Acosh acosh, Atanh atanh, Sin sin,
        Cos cos, Tan tan, Asin asin, Acos acos, Atan atan,
    }
}

pub(super) fn binary(function: BinaryFunction, ty: Type) -> Routine {
    match function {
        BinaryFunction::Hypot => on_floats!(ty, |x, y| *x = Float::hypot(*x, *y)),
        BinaryFunction::Powf => on_floats!(ty, |x, y| *x = Float::powf(*x, *y)),
        BinaryFunction::Atan2 => on_floats!(ty, |x, y| *x = Float::atan2(*x, *y)),
        BinaryFunction::Min | BinaryFunction::Max => {
            unreachable!("{function:?} is one instruction")
        }
    }
}

/// Whether the operation is a float function that needs a routine.
pub(super) fn is_called_for(operation: &Operation) -> bool {
    use UnaryFunction::*;
    match *operation {
        Operation::Unary(Unary::Function(it), _) => {
            !matches!(it, Abs | Floor | Ceil | Trunc | RoundTiesEven)
        }
        Operation::Binary(Binary::Function(it), ..) => {
            !matches!(it, BinaryFunction::Min | BinaryFunction::Max)
        }
        _ => false,
    }
}

pub(super) fn sin_cos(ty: Type) -> Routine {
    on_floats!(ty, |x, y| (*x, *y) = Float::sin_cos(*x))
}

pub(super) fn remainder(ty: Type) -> Routine {
    on_floats!(ty, |x, y| *x %= *y)
}

pub(super) const COUNT_ONES: Routine =
    routine!(u32, |xs, _| xs.iter_mut().for_each(|x| *x = x.count_ones()));

pub(super) const REVERSE_BITS: Routine =
    routine!(u32, |xs, _| xs.iter_mut().for_each(|x| *x = x.reverse_bits()));

/// Divides integers of 64 bits.
pub(super) fn divide(is_signed: bool) -> Routine {
    macro_rules! dividing {
        ($T:ty) => {
            routine!($T, |xs, ys| {
                if zip(&*xs, &*ys).fold(0, |bits, (x, y)| bits | x | y) >> 52 != 0 {
                    return zip(xs, ys).for_each(|(x, y)| *x = x.checked_div(*y).unwrap_or(0));
                }
                // Numbers this small are exact as floats, and their quotient never rounds up to a
                // whole one. Adding 2^52 to that leaves it in the low bits.
                const SHIFT: f64 = (1_u64 << 52) as f64;
                for (x, y) in zip(xs, ys) {
                    *x = (((*x as f64 / *y as f64).trunc() + SHIFT).to_bits() ^ SHIFT.to_bits())
                        as $T;
                }
            })
        };
    }
    if is_signed { dividing!(i64) } else { dividing!(u64) }
}
