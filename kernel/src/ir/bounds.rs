//! Known ranges of `U64` values.
//!
//! `usize` has 64 bits on the GPU too, where 32-bit arithmetic is much faster. An index whose range
//! is known can be bounds-checked in 32 bits. One that is known to be near the kernel's own index
//! may need no check at all.

use std::ops::RangeInclusive;

use super::builder::with_builder;
use super::{Binary, Source, Type, Value};

impl Value {
    /// The minimum and maximum of a `U64`. They are signed, so that the range of `i - 1` can start
    /// at -1.
    fn bounds(self) -> (i64, i64) {
        let known = match self.source {
            Source::Constant(bits) => Some((bits as i64, bits as i64)),
            Source::Computed(number) => {
                with_builder(|builder| builder.bounds.get(&number).copied())
            }
        };
        known.unwrap_or((i64::MIN, i64::MAX))
    }

    pub(crate) fn is_within(self, range: RangeInclusive<i64>) -> bool {
        let (least, greatest) = self.bounds();
        self.ty == Type::U64 && range.contains(&least) && range.contains(&greatest)
    }

    pub(crate) fn fits_u32(self) -> bool {
        self.is_within(0..=u32::MAX.into())
    }

    /// Promises that a `U64` is in this range.
    pub(crate) fn bounded(self, range: RangeInclusive<i64>) -> Self {
        if let Source::Computed(number) = self.source {
            with_builder(|builder| builder.bounds.insert(number, range.into_inner()));
        }
        self
    }

    /// A value, and the least and the greatest amount by which this one exceeds it, wrapping.
    fn origin(self) -> (Self, i64, i64) {
        let Source::Computed(number) = self.source else { return (self, 0, 0) };
        with_builder(|builder| builder.neighbours.get(&number).copied()).unwrap_or((self, 0, 0))
    }

    /// How far this `U64` can be from `other`, if it is `other` plus or minus small amounts.
    pub(crate) fn distance_from(self, other: Self) -> Option<u8> {
        let (origin, least, greatest) = self.origin();
        u8::try_from(least.abs().max(greatest.abs())).ok().filter(|_| origin == other)
    }

    /// Records that this value, which is the result of `a op b`, is near one operand if the other is
    /// small.
    pub(crate) fn near_an_operand(self, op: Binary, a: Self, b: Self) -> Self {
        let is_small = |it: Self| it.is_within(0..=u8::MAX.into());
        let (near, (least, greatest)) = match op {
            Binary::Add if is_small(b) => (a, b.bounds()),
            Binary::Add if is_small(a) => (b, a.bounds()),
            Binary::Sub if is_small(b) => (a, (-b.bounds().1, -b.bounds().0)),
            _ => return self,
        };
        // A sum with zero is the other operand itself.
        if let Source::Computed(number) = self.source
            && ![a, b].contains(&self)
        {
            let (origin, low, high) = near.origin();
            let entry = (origin, low + least, high + greatest);
            with_builder(|builder| builder.neighbours.insert(number, entry));
        }
        self
    }

    /// Records the range of this value, which is the result of `a op b`.
    pub(super) fn with_bounds_of(self, op: Binary, a: Self, b: Self) -> Self {
        if self.ty != Type::U64 {
            return self;
        }
        let (a, b) = (a.bounds(), b.bounds());
        let bounds = match op {
            Binary::Add => a.0.checked_add(b.0).zip(a.1.checked_add(b.1)),
            Binary::Sub => a.0.checked_sub(b.1).zip(a.1.checked_sub(b.0)),
            _ => None,
        };
        bounds.map_or(self, |(least, greatest)| self.bounded(least..=greatest))
    }
}
