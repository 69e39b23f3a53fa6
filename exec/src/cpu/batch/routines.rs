//! The operations that machine code leaves to Rust. A float function here is the very one that native
//! kernels call, so it gives the same bits.
//!
//! A routine must take any bits, since it also gets lanes that have no index.

use std::iter::zip;

use wakeline_kernel::ir::{Binary, BinaryFunction, Operation, Type, Unary, UnaryFunction};
use wakeline_kernel::math::{CpuFloat, Fast, General, Hopeful};

use super::frame::STAGED_BYTES;
use super::machine::VECTOR_BYTES;

/// Its arguments are an address and a count. That many numbers lie at the address, and as many again
/// [`STAGED_BYTES`] further on. They are the operands, and the results replace them.
pub(super) type Routine = unsafe extern "sysv64" fn(*mut u8, usize);

/// A routine whose body gets the two lists as slices of `$T`, and the count. The slices are whole
/// vectors, so they may be longer.
macro_rules! routine {
    ($T:ty, |$first:pat_param, $second:pat_param, $count:pat_param| $body:expr) => {{
        #[target_feature(enable = "avx512f,avx512dq,avx512bw,fma,popcnt")]
        fn body($first: &mut [$T], $second: &mut [$T], $count: usize) {
            $body
        }

        #[target_feature(enable = "avx512f,avx512dq,avx512bw,fma,popcnt")]
        unsafe extern "sysv64" fn routine(staged: *mut u8, count: usize) {
            let len = count.next_multiple_of(VECTOR_BYTES as usize / size_of::<$T>());
            // SAFETY: the code passes a part of its frame that has room for the whole vectors of both
            // lists. A frame is aligned and initialised, and any bits are a number.
            let list = |at: u32| unsafe {
                std::slice::from_raw_parts_mut(staged.add(at as usize).cast(), len)
            };
            body(list(0), list(STAGED_BYTES), count);
        }
        routine as Routine
    }};
}

/// The routine for a function of `$x`, a [`CpuFloat`], and of the number `$y`, which has two results.
/// It tries a vector in the mode `$First`, and computes each NaN again in the mode `$Second`.
macro_rules! function {
    ($ty:ident, $First:ident then $Second:ident, |$x:ident, $y:ident| $results:expr) => {
        match $ty {
            Type::F32 => function!(@ f32, $First, $Second, |$x, $y| $results),
            _ => function!(@ f64, $First, $Second, |$x, $y| $results),
        }
    };
    (@ $T:ident, $First:ident, $Second:ident, |$x:ident, $y:ident| $results:expr) => {
        routine!($T, |xs, ys, count| {
            const LANES: usize = VECTOR_BYTES as usize / size_of::<$T>();

            #[cold]
            #[inline(never)]
            #[target_feature(enable = "fma")]
            fn again(x: $T, $y: $T) -> ($T, $T) {
                let $x = CpuFloat::<$T, $Second>::new(x);
                $results
            }

            let vectors = zip(xs.as_chunks_mut::<LANES>().0, ys.as_chunks_mut::<LANES>().0);
            for (at, (xs, ys)) in vectors.enumerate() {
                let (old_xs, old_ys, mut has_nan) = (*xs, *ys, false);
                for (x, y) in zip(&mut *xs, &mut *ys) {
                    let ($x, $y) = (CpuFloat::<$T, $First>::new(*x), *y);
                    (*x, *y) = $results;
                    has_nan |= x.is_nan();
                }
                if has_nan {
                    for lane in 0..LANES.min(count - at * LANES) {
                        if xs[lane].is_nan() {
                            (xs[lane], ys[lane]) = again(old_xs[lane], old_ys[lane]);
                        }
                    }
                }
            }
        })
    };
}

/// `is_fast` asks for the variant that `fast_math` code calls.
pub(super) fn unary(function: UnaryFunction, ty: Type, is_fast: bool) -> Routine {
    macro_rules! methods {
        ($($Function:ident $method:ident,)*; $($Cheaper:ident $cheaper:ident,)*) => {
            match function {
                $(UnaryFunction::$Cheaper if is_fast => function!(ty, Fast then Fast, |x, y| (x.$cheaper(), y)),)*
                $(UnaryFunction::$Function => function!(ty, Hopeful then General, |x, y| (x.$method(), y)),)*
                _ => unreachable!("{function:?} needs no routine"),
            }
        };
    }
    methods! {
        Cbrt cbrt, Exp exp, Exp2 exp2, ExpM1 exp_m1, Ln ln, Ln1p ln_1p, Log2 log2, Log10 log10,
        Sinh sinh, Cosh cosh, Tanh tanh, Asinh asinh, Acosh acosh, Atanh atanh, Sin sin, Cos cos,
        Tan tan, Asin asin, Acos acos, Atan atan,;
        Sin sin, Cos cos, Tan tan,
    }
}

pub(super) fn binary(function: BinaryFunction, ty: Type, is_fast: bool) -> Routine {
    match function {
        BinaryFunction::Hypot => function!(ty, Hopeful then General, |x, y| (x.hypot(y), y)),
        BinaryFunction::Powf if is_fast => function!(ty, Fast then Fast, |x, y| (x.powf(y), y)),
        BinaryFunction::Powf => function!(ty, Hopeful then General, |x, y| (x.powf(y), y)),
        BinaryFunction::Atan2 => function!(ty, Hopeful then General, |x, y| (x.atan2(y), y)),
        BinaryFunction::Min | BinaryFunction::Max => unreachable!("{function:?} needs no routine"),
    }
}

/// Whether the operation is a float function that needs a routine.
pub(super) fn is_called_for(operation: &Operation) -> bool {
    use UnaryFunction::*;
    match *operation {
        Operation::Unary(Unary::Function(it), _) => {
            !matches!(it, Abs | Floor | Ceil | Trunc | Round | RoundTiesEven)
        }
        Operation::Binary(Binary::Function(it), ..) => {
            !matches!(it, BinaryFunction::Min | BinaryFunction::Max)
        }
        _ => false,
    }
}

pub(super) fn sin_cos(ty: Type, is_fast: bool) -> Routine {
    match is_fast {
        true => function!(ty, Fast then Fast, |x, _y| x.sin_cos()),
        false => function!(ty, Hopeful then General, |x, _y| x.sin_cos()),
    }
}

pub(super) fn remainder(ty: Type) -> Routine {
    match ty {
        Type::F32 => {
            routine!(f32, |xs, ys, count| zip(xs, ys).take(count).for_each(|(x, y)| *x %= *y))
        }
        _ => routine!(f64, |xs, ys, count| zip(xs, ys).take(count).for_each(|(x, y)| *x %= *y)),
    }
}

pub(super) const COUNT_ONES: Routine =
    routine!(u32, |xs, _, _| xs.iter_mut().for_each(|x| *x = x.count_ones()));

pub(super) const REVERSE_BITS: Routine =
    routine!(u32, |xs, _, _| xs.iter_mut().for_each(|x| *x = x.reverse_bits()));

/// Divides integers of 64 bits.
pub(super) fn divide(is_signed: bool) -> Routine {
    macro_rules! dividing {
        ($T:ty) => {
            routine!($T, |xs, ys, count| {
                let (xs, ys) = (&mut xs[..count], &mut ys[..count]);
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
