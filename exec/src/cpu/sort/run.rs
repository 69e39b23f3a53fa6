//! A run, and the loops over one. All of the sort's raw accesses are here.

use std::mem::{replace, swap, transmute_copy};
use std::ops::Range;
use std::{ptr, slice};

use wakeline_kernel::Scalar;

use super::tuning::MIN_PREFETCHED_KEYS;
use crate::cpu::simd::for_each_vector_width;

/// Where keys and their values are, or can be put.
pub(super) struct Place<K, V> {
    pub keys: *mut K,
    pub values: *mut V,
}

/// Keys and values, with as many spare places. It owns all those, as a `&mut` does. The view is the
/// run's *home*, and is either of its two places.
pub(super) struct Run<K, V> {
    full: Place<K, V>,
    spare: Place<K, V>,
    len: usize,
    is_home: bool,
}

// SAFETY: a run owns its places, and the elements of views are plain data.
unsafe impl<K, V> Send for Run<K, V> {}
// SAFETY: through a shared run, only the `unsafe` methods write, and their callers keep threads apart.
unsafe impl<K, V> Sync for Run<K, V> {}

/// The `bits` bits from `shift` on, of the amount by which an ordinal exceeds `least`.
#[derive(Clone, Copy)]
pub(super) struct Digit {
    pub least: u64,
    pub shift: u32,
    pub bits: u32,
}

/// What one look at some keys tells.
#[derive(Clone, Copy)]
pub(super) struct Survey {
    /// The least ordinal and the greatest.
    pub least: u64,
    pub greatest: u64,
    /// How many keys are less than the one before.
    pub descents: usize,
}

/// Calls a macro with the unsigned and the signed integer of the size of `K`.
macro_rules! with_integers {
    ($action:ident) => {
        match size_of::<K>() {
            1 => $action!(u8, i8),
            2 => $action!(u16, i16),
            4 => $action!(u32, i32),
            _ => $action!(u64, i64),
        }
    };
}

/// Negative numbers come first, and negative floats in the reverse order of their bits.
#[inline(always)]
pub(super) fn ordinal<K: Scalar>(key: K) -> u64 {
    macro_rules! ordinal {
        ($Unsigned:ty, $Signed:ty) => {{
            // SAFETY: a scalar has no padding, and this integer has its size.
            let bits: $Signed = unsafe { transmute_copy(&key) };
            let flipped = if const { K::TYPE.is_float() } {
                bits >> (<$Signed>::BITS - 1) | <$Signed>::MIN
            } else if const { K::TYPE.is_signed() } {
                <$Signed>::MIN
            } else {
                0
            };
            (bits ^ flipped) as $Unsigned as u64
        }};
    }
    with_integers!(ordinal)
}

impl Digit {
    #[inline(always)]
    pub fn of(self, key: impl Scalar) -> usize {
        (ordinal(key).wrapping_sub(self.least) >> self.shift) as usize & (self.values() - 1)
    }

    /// How many values it can have.
    #[inline(always)]
    pub fn values(self) -> usize {
        1 << self.bits
    }
}

impl Survey {
    /// The survey of one or more keys.
    pub fn of<K: Scalar>(keys: &[K]) -> Self {
        survey(keys)
    }

    pub fn join(self, other: Self) -> Self {
        let (least, greatest) = (self.least.min(other.least), self.greatest.max(other.greatest));
        Self { least, greatest, descents: self.descents + other.descents }
    }

    /// The bits in which the amounts by which ordinals exceed the least can differ.
    pub fn bits(self) -> u32 {
        u64::BITS - (self.greatest - self.least).leading_zeros()
    }

    /// The highest digit of up to so many bits.
    pub fn top_digit(self, bits: u32) -> Digit {
        let bits = bits.min(self.bits());
        Digit { least: self.least, shift: self.bits() - bits, bits }
    }
}

for_each_vector_width! {
    fn survey<K: Scalar>(keys: &[K]) -> Survey {
        // Vectors hold more ordinals in their own size than in 64 bits.
        macro_rules! survey {
            ($Unsigned:ty, $Signed:ty) => {{
                let first = ordinal(keys[0]) as $Unsigned;
                let (mut least, mut greatest, mut descents) = (first, first, 0);
                for (&before, &key) in keys.iter().zip(&keys[1..]) {
                    let (before, key) = (ordinal(before) as $Unsigned, ordinal(key) as $Unsigned);
                    (least, greatest) = (least.min(key), greatest.max(key));
                    descents += usize::from(key < before);
                }
                Survey { least: least as u64, greatest: greatest as u64, descents }
            }};
        }
        with_integers!(survey)
    }
}

/// How many of the keys have each value of the digit.
pub(super) fn count<K: Scalar>(keys: &[K], digit: Digit) -> Vec<usize> {
    let mut counts = vec![0; digit.values()];
    let slots = &mut counts[..digit.values()];
    keys.iter().for_each(|&key| slots[digit.of(key)] += 1);
    counts
}

/// Asks for the cache line after the one at `place`. A processor follows too few streams to do that
/// for every bucket.
#[inline(always)]
fn prefetch_after<T>(place: *mut T) {
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() > 0 {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

        use crate::cpu::tuning::CACHE_LINE_BYTES;
        // SAFETY: a prefetch is only a hint, at any address, and every x86-64 has the instruction.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(place.cast::<i8>().wrapping_add(CACHE_LINE_BYTES)) };
    }
    let _ = place;
}

/// Replaces each count with the sum of those before it.
pub(super) fn sum_up(counts: &mut [usize]) {
    counts.iter_mut().fold(0, |start, count| start + replace(count, start));
}

impl<K, V> Place<K, V> {
    fn after(&self, skipped: usize) -> Self {
        Self { keys: self.keys.wrapping_add(skipped), values: self.values.wrapping_add(skipped) }
    }
}

impl<K: Scalar, V: Copy> Run<K, V> {
    /// # Safety
    /// `home` holds `len` keys and values, and `spare` has room for as many. The four are aligned and
    /// do not overlap, and nothing else uses them while the run or a part of it lives.
    pub unsafe fn new(home: Place<K, V>, spare: Place<K, V>, len: usize) -> Self {
        Self { full: home, spare, len, is_home: true }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        self.len * (size_of::<K>() + size_of::<V>())
    }

    pub fn keys(&self) -> &[K] {
        // SAFETY: the full place holds that many keys, and only `&mut self` changes them.
        unsafe { slice::from_raw_parts(self.full.keys, self.len) }
    }

    pub fn contents(&mut self) -> (&mut [K], &mut [V]) {
        let Place { keys, values } = self.full;
        // SAFETY: the full place holds that many of each, and the run owns it.
        unsafe {
            (slice::from_raw_parts_mut(keys, self.len), slice::from_raw_parts_mut(values, self.len))
        }
    }

    /// Removes the first `len` keys, and gives them as a run.
    pub fn take_front(&mut self, len: usize) -> Self {
        assert!(len <= self.len);
        let front = Self { full: self.full.after(0), spare: self.spare.after(0), len, ..*self };
        (self.full, self.spare) = (self.full.after(len), self.spare.after(len));
        self.len -= len;
        front
    }

    /// Moves the keys and values to the view, unless they are there.
    pub fn go_home(&mut self) {
        if !self.is_home {
            // SAFETY: the run owns both places, which do not overlap, and the copy fills the spare one.
            unsafe {
                ptr::copy_nonoverlapping(self.full.keys, self.spare.keys, self.len);
                ptr::copy_nonoverlapping(self.full.values, self.spare.values, self.len);
                self.change_places();
            }
        }
    }

    /// Copies each key in `part`, with its value, to the spare place at `next[digit]`, and adds one to
    /// that.
    ///
    /// # Safety
    /// Those positions are within the run, and no other thread writes them.
    pub unsafe fn scatter(&self, part: Range<usize>, digit: Digit, next: &mut [usize]) {
        let (from, to) = (self.full.after(part.start), self.spare.after(0));
        let next = &mut next[..digit.values()];
        let prefetches = self.len >= MIN_PREFETCHED_KEYS;
        for (at, &key) in self.keys()[part].iter().enumerate() {
            let next = &mut next[digit.of(key)];
            let Place { keys, values } = to.after(replace(next, *next + 1));
            // SAFETY: each key has a value, and the caller gives this thread the position.
            unsafe {
                keys.write(key);
                values.write(from.values.add(at).read());
            }
            if prefetches {
                prefetch_after(keys);
                prefetch_after(values);
            }
        }
    }

    /// Orders the run by one digit, and gives the end of each bucket.
    pub fn order_by(&mut self, digit: Digit) -> Vec<usize> {
        let mut next = count(self.keys(), digit);
        sum_up(&mut next);
        // SAFETY: each bucket starts where the one before ends, so the keys fill the run exactly.
        unsafe {
            self.scatter(0..self.len, digit, &mut next);
            self.change_places();
        }
        next
    }

    /// Makes the spare place the full one.
    ///
    /// # Safety
    /// Every position of the spare place has been written.
    pub unsafe fn change_places(&mut self) {
        swap(&mut self.full, &mut self.spare);
        self.is_home = !self.is_home;
    }
}
