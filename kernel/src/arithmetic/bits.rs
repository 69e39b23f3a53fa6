//! Bit operations. Vulkan counts and reverses the bits of 32-bit words only, so a 64-bit number is
//! handled as two words, and a subword one as a word that starts with zeros.

use crate::ir::{Type, Unary, Value};

/// The bits of any number, as an unsigned integer of the same size.
pub fn unsigned(x: Value) -> Value {
    x.bitcast(x.ty().unsigned())
}

/// The 32-bit words of a number, lowest first.
fn words(x: Value) -> impl DoubleEndedIterator<Item = Value> {
    let bits = unsigned(x);
    (0..x.ty().size().div_ceil(4)).map(move |word| (bits >> (32 * word)).convert(Type::U32))
}

/// How many bits of its word a subword number leaves unused.
fn unused_bits(x: Value) -> u32 {
    32_u32.saturating_sub(x.ty().bits())
}

pub(crate) fn count_ones(x: Value) -> Value {
    words(x).fold(Value::u32(0), |count, word| count + word.unary(Unary::CountOnes))
}

pub(crate) fn leading_zeros(x: Value) -> Value {
    words(x).fold(Value::u32(0), |in_lower_words, word| {
        word.equals(0).select(in_lower_words + 32, Value::u32(31) - word.unary(Unary::HighestBit))
    }) - unused_bits(x)
}

pub(crate) fn trailing_zeros(x: Value) -> Value {
    count_ones(!x & (x - 1))
}

pub(crate) fn rotate_left(x: Value, count: Value) -> Value {
    let (bits, mask) = (unsigned(x), x.ty().bits() - 1);
    (bits << (count & mask) | bits >> (-count & mask)).bitcast(x.ty())
}

pub(crate) fn reverse(x: Value) -> Value {
    mirror(x, |word| word.unary(Unary::ReverseBits))
}

pub(crate) fn swap_bytes(x: Value) -> Value {
    mirror(x, |word| word << 24 | (word & 0xff00) << 8 | word >> 8 & 0xff00 | word >> 24)
}

/// Reverses the order of the words, and applies `mirror_word` to each.
fn mirror(x: Value, mirror_word: impl Fn(Value) -> Value) -> Value {
    let ty = x.ty().unsigned();
    let mirrored = words(x).map(|word| (mirror_word(word) >> unused_bits(x)).convert(ty));
    mirrored.reduce(|high, low| high << 32 | low).expect("a word").bitcast(x.ty())
}

/// The upper half of the product of two `U64`s.
pub fn mul_high(a: Value, b: Value) -> Value {
    let halves = |x: Value| (x >> 32, x & u32::MAX);
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let (carry, middle) = halves(a_high * b_low + ((a_low * b_low) >> 32));
    a_high * b_high + carry + ((middle + a_low * b_high) >> 32)
}
