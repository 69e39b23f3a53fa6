//! Integer arithmetic that faults where Rust's panics, with the same messages.

use super::bits;
use crate::ir::{self, Binary, Type, Value, Variable};

/// What happens to a result that does not fit its type.
///
/// A twin faults if the crate that holds it has `debug-assertions` or `overflow-checks`. Tests run in
/// debug builds, where Rust panics on overflow, and a twin that wrapped would disagree with the native
/// function just there.
#[derive(Clone, Copy, PartialEq)]
pub enum Overflow {
    Faults,
    Wraps,
}

impl Overflow {
    pub fn check(self, overflows: impl FnOnce() -> Value, attempt: &str) {
        if self == Self::Faults {
            ir::require(!overflows(), &format!("attempt to {attempt} with overflow"));
        }
    }
}

/// A sum, difference or product that wraps.
pub fn wrapping(op: Binary, a: Value, b: Value) -> Value {
    a.binary(op, b).near_an_operand(op, a, b)
}

pub fn binary(op: Binary, a: Value, b: Value, overflow: Overflow) -> Value {
    let attempt = match op {
        Binary::Function(_) => unreachable!("only floats have functions"),
        Binary::And | Binary::Or | Binary::Xor => return a.binary(op, b),
        Binary::Div | Binary::Rem => return divide(op, a, b, Overflow::Faults),
        Binary::Add => "add",
        Binary::Sub => "subtract",
        Binary::Mul => "multiply",
        Binary::Shl => "shift left",
        Binary::Shr => "shift right",
    };
    if matches!(op, Binary::Shl | Binary::Shr) {
        overflow.check(|| bits::unsigned(b).ge(a.ty().bits()), attempt);
        return a.binary(op, b & (a.ty().bits() - 1));
    }
    let wrapped = wrapping(op, a, b);
    overflow.check(|| overflows(op, a, b, wrapped), attempt);
    wrapped
}

/// The wrapped sum, difference or product, and whether it wrapped.
pub fn overflowing(op: Binary, a: Value, b: Value) -> (Value, Value) {
    let wrapped = wrapping(op, a, b);
    (wrapped, overflows(op, a, b, wrapped))
}

fn overflows(op: Binary, a: Value, b: Value, wrapped: Value) -> Value {
    match (op, a.ty()) {
        (Binary::Add, ty) if ty.is_signed() => ((a ^ wrapped) & (b ^ wrapped)).lt(0),
        (Binary::Sub, ty) if ty.is_signed() => ((a ^ b) & (a ^ wrapped)).lt(0),
        (Binary::Add, _) => wrapped.lt(a),
        (Binary::Sub, _) => a.lt(b),
        (_, Type::U64) => bits::mul_high(a, b).differs(0),
        (_, Type::I64) => {
            let high = bits::mul_high(bits::unsigned(a), bits::unsigned(b)).bitcast(Type::I64);
            (high - (a >> 63 & b) - (b >> 63 & a)).differs(wrapped >> 63)
        }
        (_, ty) => {
            let wide = if ty.is_subword() { ty.in_words() } else { Type::I64 };
            (a.convert(wide) * b.convert(wide)).differs(wrapped.convert(wide))
        }
    }
}

pub fn saturating(op: Binary, a: Value, b: Value) -> Value {
    let (wrapped, overflows) = overflowing(op, a, b);
    let downwards = match op {
        _ if !a.ty().is_signed() => Value::bool(op == Binary::Sub),
        Binary::Mul => (a ^ b).lt(0),
        _ => a.lt(0),
    };
    let (least, greatest) = a.ty().bounds();
    overflows.select(downwards.select(a.like(least), greatest), wrapped)
}

/// A quotient or a remainder. Where the device's result would be undefined, it divides by 1
/// instead.
pub fn divide(op: Binary, a: Value, b: Value, overflow: Overflow) -> Value {
    let (attempt, by_zero) = match op {
        Binary::Div => ("divide", "by zero"),
        _ => ("calculate the remainder", "with a divisor of zero"),
    };
    let is_zero = b.equals(0);
    ir::require(!is_zero, &format!("attempt to {attempt} {by_zero}"));
    let overflows = quotient_overflows(a, b);
    overflow.check(|| overflows, attempt);
    a.binary(op, (is_zero | overflows).select(b.like(1), b))
}

pub fn quotient_overflows(a: Value, b: Value) -> Value {
    Value::bool(a.ty().is_signed()) & b.equals(-1) & a.equals(a.ty().bounds().0)
}

pub fn div_ceil(a: Value, b: Value) -> Value {
    let quotient = divide(Binary::Div, a, b, Overflow::Faults);
    quotient + (quotient * b).differs(a).convert(a.ty())
}

pub fn negate(x: Value, overflow: Overflow) -> Value {
    overflow.check(|| x.equals(x.ty().bounds().0), "negate");
    -x
}

pub fn ilog2(x: Value) -> Value {
    ir::require(x.gt(0), "argument of integer logarithm must be positive");
    Value::u32(x.ty().bits() - 1) - bits::leading_zeros(x)
}

pub fn pow(base: Value, exponent: Value, overflow: Overflow) -> Value {
    by_squaring(base, exponent, |a, b| binary(Binary::Mul, a, b, overflow))
}

/// `base` to a `U32` power, with no multiplication that the result does not need.
pub fn by_squaring(base: Value, exponent: Value, times: impl Fn(Value, Value) -> Value) -> Value {
    if let Some(known) = exponent.known_bits() {
        let mut square = base;
        let factors = (0..u64::BITS - known.leading_zeros()).filter_map(|bit| {
            square = if bit == 0 { base } else { times(square, square) };
            (known >> bit & 1 == 1).then_some(square)
        });
        return factors.reduce(&times).unwrap_or(base.like(1));
    }
    ir::note_user_loop();
    let [result, square, rest] = [base.like(1), base, exponent].map(Variable::new);
    ir::repeat(|| {
        let left = rest.get();
        ir::break_if(left.equals(0));
        ir::if_then((left & 1).differs(0), || result.set(times(result.get(), square.get())));
        ir::if_then(left.gt(1), || square.set(times(square.get(), square.get())));
        rest.set(left >> 1);
    });
    result.get()
}
