//! Known ranges of unsigned values.
//!
//! `usize` has 64 bits on the GPU too, where 32-bit arithmetic is much faster. An index whose range
//! is known can be bounds-checked in 32 bits. One that is known to be in bounds, or near the kernel's
//! own index, may need no check at all.

use std::ops::RangeInclusive;

use super::builder::with_builder;
use super::tree::Relations;
use super::{Binary, Comparison, Source, Type, Value};

type Bounds = (i64, i64);

impl Value {
    /// The minimum and maximum of an unsigned integer. They are signed, so that the range of the `U64`
    /// `i - 1` can start at -1. Any other type gets the range of an unknown `U64`.
    fn bounds(self) -> Bounds {
        let of_type = match self.ty {
            Type::U8 | Type::U16 | Type::U32 => (0, self.ty.bounds().1 as i64),
            Type::U64 => (i64::MIN, i64::MAX),
            _ => return (i64::MIN, i64::MAX),
        };
        match self.source {
            Source::Constant(bits) => (bits as i64, bits as i64),
            Source::Computed(number) => {
                with_builder(|builder| builder.bounds.get(&number).copied()).unwrap_or(of_type)
            }
        }
    }

    /// The bounds, if they show that nothing has wrapped below zero.
    fn plain_bounds(self) -> Option<Bounds> {
        Some(self.bounds()).filter(|&(least, greatest)| (0..=greatest).contains(&least))
    }

    pub(crate) fn is_within(self, range: RangeInclusive<i64>) -> bool {
        let (least, greatest) = self.bounds();
        self.ty == Type::U64 && range.contains(&least) && range.contains(&greatest)
    }

    pub(crate) fn fits_u32(self) -> bool {
        self.is_within(0..=u32::MAX.into())
    }

    pub(super) fn is_zero_or_one(self) -> bool {
        self.bounds() == (0, 1)
    }

    /// Whether this is an index of a short range or phase, and is small because of where that starts.
    pub(super) fn is_small_counter(self) -> bool {
        self.relations().end.is_some()
            && self.original().plain_bounds().is_some_and(|(_, most)| most <= u8::MAX.into())
    }

    /// Promises that an unsigned integer is in this range, wherever it is used.
    pub(crate) fn bounded(self, range: RangeInclusive<i64>) -> Self {
        if let Source::Computed(number) = self.source {
            let (least, greatest) = self.bounds();
            let both = (least.max(*range.start()), greatest.min(*range.end()));
            with_builder(|builder| builder.bounds.insert(number, both));
        }
        self
    }

    fn relations(self) -> Relations {
        let known = match self.source {
            Source::Computed(number) => {
                with_builder(|builder| builder.relations.get(&number).copied())
            }
            Source::Constant(_) => None,
        };
        known.unwrap_or(Relations { original: self, end: None, terms: None })
    }

    fn related(self, relations: Relations) -> Self {
        if let Source::Computed(number) = self.source {
            with_builder(|builder| builder.relations.insert(number, relations));
        }
        self
    }

    /// The first value that had this number.
    pub(super) fn original(self) -> Self {
        self.relations().original
    }

    /// The two values of which this is the sum, if that cannot have wrapped.
    pub(crate) fn terms(self) -> Option<[Self; 2]> {
        self.relations().terms
    }

    /// This unsigned number as the sum of a `U64` and the constants that have been added to that.
    pub(crate) fn base_and_constant(self) -> (Self, u64) {
        match (self.known_bits(), self.terms().map(|terms| terms.map(Self::base_and_constant))) {
            (Some(constant), _) => (Self::u64(0), constant),
            (_, Some([(a, first), (b, second)])) if first + second > 0 => (a + b, first + second),
            _ => (self.convert(Type::U64), 0),
        }
    }

    /// Whether both are known to be the same number, whatever their types.
    pub(crate) fn is_same_number(self, other: Self) -> bool {
        self.original() == other.original()
    }

    /// The same unsigned number, for code that runs only if it is below `end`.
    pub(crate) fn below(self, end: Self) -> Self {
        if self.known().is_some() {
            return self;
        }
        let relations = Relations { end: Some(end.original()), ..self.relations() };
        let copy = self.copy().related(relations);
        end.plain_bounds().map_or(copy, |(_, greatest)| copy.bounded(0..=greatest - 1))
    }

    /// Records what is known of this value, which is `source` converted between `U32` and `U64`.
    pub(super) fn converted_from(self, source: Self) -> Self {
        let is_exact = self.ty == Type::U64 || source.fits_u32();
        if is_exact { self.related(source.relations()).with_bounds_of_any(&[source]) } else { self }
    }

    /// Records the range of this value, which is one of `sources`.
    pub(super) fn with_bounds_of_any(self, sources: &[Self]) -> Self {
        let all = sources.iter().map(|it| it.bounds());
        self.unless_wrapped(all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))))
    }

    /// Records the range of this value, which is the result of `a op b`.
    pub(super) fn with_bounds_of(self, op: Binary, a: Self, b: Self) -> Self {
        let greatest =
            a.plain_bounds().zip(b.plain_bounds()).and_then(|(a, b)| a.1.checked_add(b.1));
        if op == Binary::Add && greatest.is_some_and(|sum| i128::from(sum) <= self.ty.bounds().1) {
            self.related(Relations { terms: Some([a, b]), ..self.relations() });
        }
        let (any_a, any_b) = (a.bounds(), b.bounds());
        self.unless_wrapped(match (op, a.plain_bounds(), b.plain_bounds()) {
            (Binary::Add, ..) => any_a.0.checked_add(any_b.0).zip(any_a.1.checked_add(any_b.1)),
            (Binary::Sub, ..) => any_a.0.checked_sub(any_b.1).zip(any_a.1.checked_sub(any_b.0)),
            (Binary::Mul, Some(a), Some(b)) => a.0.checked_mul(b.0).zip(a.1.checked_mul(b.1)),
            (Binary::Div, Some(a), Some(b @ (1.., _))) => Some((a.0 / b.1, a.1 / b.0)),
            (Binary::Rem, _, Some(b @ (1.., _))) => Some((0, b.1 - 1)),
            (Binary::Shr, Some(a), Some(b @ (_, ..32))) => Some((a.0 >> b.1, a.1 >> b.0)),
            (Binary::And, a, b) => a.into_iter().chain(b).map(|it| (0, it.1)).min(),
            _ => None,
        })
    }

    /// Records bounds that hold in exact arithmetic, if this value's type can express them.
    fn unless_wrapped(self, bounds: Option<Bounds>) -> Self {
        match (self.ty, bounds) {
            (Type::U64, Some((least, greatest))) => self.bounded(least..=greatest),
            (Type::U32, Some((least @ 0.., greatest @ ..=0xffff_ffff))) => {
                self.bounded(least..=greatest)
            }
            _ => self,
        }
    }

    /// The result of a comparison, if the bounds decide it.
    pub(super) fn compare_bounds(self, how: Comparison, other: Self) -> Option<bool> {
        if self.relations().end == Some(other.original()) {
            return Some(how != Comparison::Equal);
        }
        let (a, b) = (self.plain_bounds()?, other.plain_bounds()?);
        match how {
            Comparison::Equal => (a.1 < b.0 || b.1 < a.0).then_some(false),
            Comparison::Less => (a.1 < b.0 || a.0 >= b.1).then_some(a.1 < b.0),
            Comparison::LessOrEqual => (a.1 <= b.0 || a.0 > b.1).then_some(a.1 <= b.0),
        }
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
}
