//! The operations on integers and `bool`s. A value is its bits, with zeros above them.

use wakeline_kernel::ir::{AtomicOp, Binary, Comparison, Type, Unary};

/// Stands for a result that Vulkan leaves undefined.
pub const JUNK: u64 = 0xdead_beef_dead_beef;

pub fn cut(ty: Type, bits: u64) -> u64 {
    assert!(!ty.is_float(), "floats are not simulated");
    if ty == Type::Bool { bits & 1 } else { bits & u64::MAX >> (64 - ty.bits()) }
}

pub fn number(ty: Type, bits: u64) -> i128 {
    let is_negative = ty.is_signed() && bits >> (ty.bits() - 1) == 1;
    i128::from(bits) - (i128::from(is_negative) << ty.bits())
}

pub fn unary(op: Unary, x: u64) -> u64 {
    match op {
        Unary::Negate => x.wrapping_neg(),
        Unary::Not => !x,
        Unary::CountOnes => x.count_ones().into(),
        Unary::ReverseBits => x.reverse_bits() >> 32,
        Unary::HighestBit => x.checked_ilog2().unwrap_or(u32::MAX).into(),
        Unary::Floor | Unary::Sqrt | Unary::Function(_) | Unary::Instruction(_) => {
            unreachable!("floats are not simulated")
        }
    }
}

pub fn binary(op: Binary, ty: Type, a: u64, b: u64) -> u64 {
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div | Binary::Rem if b == 0 => JUNK,
        Binary::Div => (number(ty, a) / number(ty, b)) as u64,
        Binary::Rem => (number(ty, a) % number(ty, b)) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl | Binary::Shr if b >= ty.in_words().bits().into() => JUNK,
        Binary::Function(_) => unreachable!("floats are not simulated"),
        Binary::Shl => a << b,
        Binary::Shr => (number(ty, a) >> b) as u64,
    }
}

pub fn compare(how: Comparison, ty: Type, a: u64, b: u64) -> bool {
    match how {
        Comparison::Equal => a == b,
        Comparison::Less => number(ty, a) < number(ty, b),
        Comparison::LessOrEqual => number(ty, a) <= number(ty, b),
    }
}

pub fn update(op: AtomicOp, ty: Type, old: u64, value: u64) -> u64 {
    match op {
        AtomicOp::Add => old.wrapping_add(value),
        AtomicOp::Min => number(ty, old).min(number(ty, value)) as u64,
        AtomicOp::Max => number(ty, old).max(number(ty, value)) as u64,
        AtomicOp::And => old & value,
        AtomicOp::Or => old | value,
        AtomicOp::Xor => old ^ value,
        AtomicOp::Swap => value,
    }
}
