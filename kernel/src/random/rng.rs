//! [`Rng`], which counts Philox's blocks and hands out their words.

use super::box_muller::{normal_f32s, normal_f64s};
use super::philox::philox;
use crate::{Float, Integer, device};

/// A stream of random numbers, for kernels and for the host.
///
/// The numbers depend only on the seed, the stream's number and the calls made so far. They have
/// the same bits on every space and at any thread count. A generator costs nothing to make, so give
/// each index its own. A copy of a generator repeats its numbers, so pass it on as `&mut Rng`.
///
/// The algorithm is Philox4x32-10, which is not for cryptography.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn hits_the_circle(i: usize, seed: u64) -> u32 {
///     let mut rng = Rng::new(seed, i as u64);
///     let (x, y): (f32, f32) = (rng.uniform(), rng.uniform());
///     (x * x + y * y < 1.0) as u32
/// }
///
/// let hits = Cpu::new().parallel_reduce("", 0..100_000, Sum, hits_the_circle(7))?;
/// assert!((f64::from(hits) / 25_000.0 - std::f64::consts::PI).abs() < 0.02);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy)]
pub struct Rng {
    seed: u64,
    stream: u64,
    next_block: u64,
    /// The first `words_left` are yet to be used. They move down as they are, since an index that
    /// varies would keep the array out of a GPU's registers.
    words: [u32; 4],
    words_left: u32,
    /// The bits of the second number from the last Box-Muller transform.
    spare_normal: u64,
    /// The size of that number in bytes, or zero if there is none.
    spare_size: u32,
}

#[device]
fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

#[device(fast_math = false)]
impl Rng {
    /// Starts a stream. Streams that differ in either number are independent.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self {
            seed,
            stream,
            next_block: 0,
            words: [0; 4],
            words_left: 0,
            spare_normal: 0,
            spare_size: 0,
        }
    }

    /// Replaces the words with the next block's, unless `count` of them are left.
    fn reserve(&mut self, count: u32) {
        if self.words_left < count {
            let ([a, b], [c, d]) = (halves(self.next_block), halves(self.stream));
            self.words = philox([a, b, c, d], halves(self.seed));
            self.words_left = 4;
            self.next_block = self.next_block.wrapping_add(1);
        }
    }

    /// Takes a word that has been reserved.
    fn take_word(&mut self) -> u32 {
        let [first, second, third, fourth] = self.words;
        self.words = [second, third, fourth, fourth];
        self.words_left = self.words_left.wrapping_sub(1);
        first
    }

    fn take_two_words(&mut self) -> u64 {
        self.take_word() as u64 | (self.take_word() as u64) << 32
    }

    /// 32 random bits.
    pub fn next_u32(&mut self) -> u32 {
        self.reserve(1);
        self.take_word()
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        self.reserve(2);
        self.take_two_words()
    }

    /// A number from 0 up to but not including 1. It is a multiple of 2^-24 for an `f32`, and of
    /// 2^-53 for an `f64`.
    pub fn uniform<T: Float>(&mut self) -> T {
        if const { size_of::<T>() == 4 } {
            ((self.next_u32() >> 8) as f32 * const { f32::EPSILON / 2.0 }).cast()
        } else {
            ((self.next_u64() >> 11) as f64 * const { f64::EPSILON / 2.0 }).cast()
        }
    }

    /// A number from the normal distribution with mean 0 and standard deviation 1. Its size is
    /// under 6.7 for an `f32`, and under 9.5 for an `f64`.
    pub fn normal<T: Float>(&mut self) -> T {
        let has_spare = self.spare_size == const { size_of::<T>() as u32 };
        self.spare_size = if has_spare { 0 } else { const { size_of::<T>() as u32 } };
        if const { size_of::<T>() == 4 } {
            if has_spare {
                return f32::from_bits(self.spare_normal as u32).cast();
            }
            self.reserve(2);
            let (number, spare) = normal_f32s(self.take_word(), self.take_word());
            self.spare_normal = spare.to_bits() as u64;
            number.cast()
        } else {
            if has_spare {
                return f64::from_bits(self.spare_normal).cast();
            }
            self.reserve(4);
            let (number, spare) = normal_f64s(self.take_two_words(), self.take_two_words());
            self.spare_normal = spare.to_bits();
            number.cast()
        }
    }

    /// An integer from `low` up to but not including `high`. Each is exactly as likely as any
    /// other, and the same bounds give the same number in every integer type.
    ///
    /// # Panics
    /// If `low` is not below `high`. In a kernel, that is a fault.
    pub fn range<T: Integer>(&mut self, low: T, high: T) -> T {
        assert!(low < high, "`Rng::range` needs `low < high`");
        let count = high.cast::<u64>().wrapping_sub(low.cast());
        let offset = if const { size_of::<T>() <= 4 } || count <= u32::MAX as u64 {
            self.u32_below(count as u32) as u64
        } else {
            self.u64_below(count)
        };
        low.wrapping_add(offset.cast())
    }

    /// Lemire's method: the upper half of a word times `count`. Rejecting the lowest `2^32 % count`
    /// lower halves leaves each result the same number of words.
    fn u32_below(&mut self, count: u32) -> u32 {
        loop {
            let [lower, upper] = halves((self.next_u32() as u64).wrapping_mul(count as u64));
            // The first test nearly always saves the division.
            if lower >= count || lower >= count.wrapping_neg() % count {
                return upper;
            }
        }
    }

    /// Draws as many bits as the greatest result has, until they are below `count`.
    fn u64_below(&mut self, count: u64) -> u64 {
        loop {
            let number = self.next_u64() >> (count - 1).leading_zeros();
            if number < count {
                return number;
            }
        }
    }
}
