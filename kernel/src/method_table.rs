//! The methods of [`Integer`](crate::Integer) and [`Float`](crate::Float), one row for each.
//!
//! A row gives a method's signature and, after the `=`, how the GPU computes it from
//! [`Value`](crate::ir::Value)s. The first argument stands for `self`. The CPU calls the standard
//! library's method of the same name, unless [`math`](crate::math) has one. `number` expands
//! each table into the public trait, and `twin::methods` expands it into the twins. That file also
//! lists the few methods that only some types have, such as `unsigned_abs`.
//!
//! # Yielding methods
//!
//! A program's `#[device]` trait may give numbers a method that kernels lack. If Wakeline later adds
//! one of that name, the program must still compile and call its own. So every method added since
//! 0.2.0 *yields*: device code calls it on a copy of the receiver, and it takes that copy as
//! `&mut self`, which method lookup tries last.
//!
//! # Adding a float method
//!
//! With `gamma` as the example:
//!
//! 1. Add a row to `yielding_float_methods!` below: `gamma(x) -> Self = x.function(Gamma);`, and that
//!    variant to [`UnaryFunction`](crate::ir::UnaryFunction). Add the name to
//!    `macros/src/kernel/yielding.rs` too.
//! 2. Write the function in `kernel/src/math/`, and list it in `functions.rs` and `cpu.rs` there. It
//!    serves both types and both spaces, and must treat NaN, the infinities and the sign of zero as
//!    Rust does.
//! 3. Test it: add `a.gamma()` to the list for its tolerance in
//!    `functions_stay_within_their_tolerances`, in `tests/tests/language/accuracy.rs`. A method
//!    that must give the same bits as Rust goes in `floats.rs` beside it. Run
//!    `cargo test -p wakeline-tests --test language -- --include-ignored`.
//! 4. Add it to the table of tolerances under "Methods" in `docs/kernel-language.md`, and to
//!    `CHANGELOG.md`.

/// `float_methods!(callback!(prefix))` expands to `callback! { prefix { rows } }`.
macro_rules! float_methods {
    ($callback:ident!($($prefix:tt)*)) => {
        $callback! { $($prefix)* {
            min(x, other: Self) -> Self = extreme(number::min(x, other));
            max(x, other: Self) -> Self = extreme(number::max(x, other));
            clamp(x, min: Self, max: Self) -> Self = number::clamp(x, min, max);
            abs(x) -> Self = number::abs(x, overflow());
            signum(x) -> Self = number::signum(x);
            div_euclid(x, other: Self) -> Self = number::div_euclid(x, other);
            rem_euclid(x, other: Self) -> Self = number::rem_euclid(x, other);
            is_nan(x) -> bool = float::is_nan(x);
            is_finite(x) -> bool = float::is_finite(x);
            is_infinite(x) -> bool = float::is_infinite(x);
            is_normal(x) -> bool = float::is_normal(x);
            is_sign_negative(x) -> bool = float::is_sign_negative(x);
            is_sign_positive(x) -> bool = !float::is_sign_negative(x);
            copysign(x, sign: Self) -> Self = float::copysign(x, sign);
            floor(x) -> Self = x.function(Floor);
            ceil(x) -> Self = x.function(Ceil);
            trunc(x) -> Self = x.function(Trunc);
            fract(x) -> Self = x - x.function(Trunc);
            round(x) -> Self = x.function(Round);
            round_ties_even(x) -> Self = x.function(RoundTiesEven);
            recip(x) -> Self = float::divide(x.like(1), x);
            mul_add(x, factor: Self, term: Self) -> Self = fused::mul_add(x, factor, term);
            sqrt(x) -> Self = x.unary(Unary::Sqrt);
            hypot(x, other: Self) -> Self = x.function_with(Hypot, other);
            powi(x, exponent: i32) -> Self = float::powi(x, exponent);
            cbrt(x) -> Self = x.function(Cbrt);
            powf(x, exponent: Self) -> Self = x.function_with(Powf, exponent);
            exp(x) -> Self = x.function(Exp);
            exp2(x) -> Self = x.function(Exp2);
            exp_m1(x) -> Self = x.function(ExpM1);
            ln(x) -> Self = x.function(Ln);
            ln_1p(x) -> Self = x.function(Ln1p);
            log2(x) -> Self = x.function(Log2);
            log10(x) -> Self = x.function(Log10);
            log(x, base: Self) -> Self = float::divide(x.function(Ln), base.function(Ln));
            sinh(x) -> Self = x.function(Sinh);
            cosh(x) -> Self = x.function(Cosh);
            tanh(x) -> Self = x.function(Tanh);
            sin(x) -> Self = x.function(Sin);
            cos(x) -> Self = x.function(Cos);
            sin_cos(x) -> (Self, Self) = (x.function(Sin), x.function(Cos));
            tan(x) -> Self = x.function(Tan);
            asin(x) -> Self = x.function(Asin);
            acos(x) -> Self = x.function(Acos);
            atan(x) -> Self = x.function(Atan);
            atan2(y, x: Self) -> Self = y.function_with(Atan2, x);
            to_degrees(x) -> Self = x * constant(Self::ONE.to_degrees()).value();
            to_radians(x) -> Self = x * constant(Self::ONE.to_radians()).value();
        }}
    };
}

/// Like `float_methods!`, for integers.
macro_rules! integer_methods {
    ($callback:ident!($($prefix:tt)*)) => {
        $callback! { $($prefix)* {
            div_euclid(x, other: Self) -> Self = number::div_euclid(x, other);
            rem_euclid(x, other: Self) -> Self = number::rem_euclid(x, other);
            wrapping_add(x, other: Self) -> Self = integer::wrapping(Binary::Add, x, other);
            wrapping_sub(x, other: Self) -> Self = integer::wrapping(Binary::Sub, x, other);
            wrapping_mul(x, other: Self) -> Self = x * other;
            wrapping_div(x, other: Self) -> Self = integer::divide(Binary::Div, x, other, Wraps);
            wrapping_rem(x, other: Self) -> Self = integer::divide(Binary::Rem, x, other, Wraps);
            wrapping_neg(x) -> Self = -x;
            wrapping_shl(x, count: u32) -> Self = integer::binary(Binary::Shl, x, count, Wraps);
            wrapping_shr(x, count: u32) -> Self = integer::binary(Binary::Shr, x, count, Wraps);
            wrapping_pow(x, exponent: u32) -> Self = integer::pow(x, exponent, Wraps);
            saturating_add(x, other: Self) -> Self = integer::saturating(Binary::Add, x, other);
            saturating_sub(x, other: Self) -> Self = integer::saturating(Binary::Sub, x, other);
            saturating_mul(x, other: Self) -> Self = integer::saturating(Binary::Mul, x, other);
            overflowing_add(x, other: Self) -> (Self, bool) = integer::overflowing(Binary::Add, x, other);
            overflowing_sub(x, other: Self) -> (Self, bool) = integer::overflowing(Binary::Sub, x, other);
            overflowing_mul(x, other: Self) -> (Self, bool) = integer::overflowing(Binary::Mul, x, other);
            pow(x, exponent: u32) -> Self = integer::pow(x, exponent, overflow());
            ilog2(x) -> u32 = integer::ilog2(x);
            count_ones(x) -> u32 = bits::count_ones(x);
            count_zeros(x) -> u32 = bits::count_ones(!x);
            leading_zeros(x) -> u32 = bits::leading_zeros(x);
            leading_ones(x) -> u32 = bits::leading_zeros(!x);
            trailing_zeros(x) -> u32 = bits::trailing_zeros(x);
            trailing_ones(x) -> u32 = bits::trailing_zeros(!x);
            rotate_left(x, count: u32) -> Self = bits::rotate_left(x, count);
            rotate_right(x, count: u32) -> Self = bits::rotate_left(x, -count);
            reverse_bits(x) -> Self = bits::reverse(x);
            swap_bytes(x) -> Self = bits::swap_bytes(x);
        }}
    };
}

/// The yielding methods of floats.
macro_rules! yielding_float_methods {
    ($callback:ident!($($prefix:tt)*)) => {
        $callback! { $($prefix)* {
            is_subnormal(x) -> bool = float::is_subnormal(x);
            next_up(x) -> Self = float::next_up(x);
            next_down(x) -> Self = float::next_down(x);
            midpoint(x, other: Self) -> Self = float::midpoint(x, other);
            asinh(x) -> Self = x.function(Asinh);
            acosh(x) -> Self = x.function(Acosh);
            atanh(x) -> Self = x.function(Atanh);
        }}
    };
}

/// The yielding methods of integers.
macro_rules! yielding_integer_methods {
    ($callback:ident!($($prefix:tt)*)) => {
        $callback! { $($prefix)* {
            checked_add(x, other: Self) -> Option<Self> = checked::binary(Binary::Add, x, other);
            checked_sub(x, other: Self) -> Option<Self> = checked::binary(Binary::Sub, x, other);
            checked_mul(x, other: Self) -> Option<Self> = checked::binary(Binary::Mul, x, other);
            checked_div(x, other: Self) -> Option<Self> = checked::division(x, other, |a, b| a / b);
            checked_rem(x, other: Self) -> Option<Self> = checked::division(x, other, |a, b| a % b);
            checked_div_euclid(x, other: Self) -> Option<Self> = checked::division(x, other, number::div_euclid);
            checked_rem_euclid(x, other: Self) -> Option<Self> = checked::division(x, other, number::rem_euclid);
            checked_neg(x) -> Option<Self> = checked::binary(Binary::Sub, x.like(0), x);
            checked_shl(x, count: u32) -> Option<Self> = checked::shift(Binary::Shl, x, count);
            checked_shr(x, count: u32) -> Option<Self> = checked::shift(Binary::Shr, x, count);
            checked_pow(x, exponent: u32) -> Option<Self> = checked::pow(x, exponent);
            checked_ilog2(x) -> Option<u32> = checked::ilog2(x);
        }}
    };
}

pub(crate) use {float_methods, integer_methods, yielding_float_methods, yielding_integer_methods};
