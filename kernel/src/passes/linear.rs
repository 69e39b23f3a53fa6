//! Integers as a constant plus multiples of *atoms*, which are values that are not such sums.
//!
//! A sum is computed in exact arithmetic. The value that it stands for equals it modulo 2^32 or 2^64,
//! and equals it outright if its range fits the value's type.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Source, Type, Value};
use crate::tuning::{MAX_LINEAR_FACTOR, MAX_LINEAR_TERMS};

/// The least and the greatest value of an integer. In code that never runs, they may be the wrong way
/// round.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Range {
    pub least: i128,
    pub greatest: i128,
}

impl Range {
    pub const U32: Self = Self::of(Type::U32);
    pub const I32: Self = Self::of(Type::I32);

    pub const fn new(least: i128, greatest: i128) -> Self {
        Self { least, greatest }
    }

    pub const fn of(ty: Type) -> Self {
        Self::new(ty.bounds().0, ty.bounds().1)
    }

    pub fn is_within(self, other: Self) -> bool {
        let ends = other.least..=other.greatest;
        ends.contains(&self.least) && ends.contains(&self.greatest)
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.greatest.max(other.greatest))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.greatest.min(other.greatest))
    }

    pub fn shifted(self, by: i128) -> Self {
        Self::new(self.least + by, self.greatest + by)
    }

    /// The type with the fewest bits in which to compute a value of type `ty` that has this range.
    pub fn narrowest(self, ty: Type) -> Type {
        match () {
            () if ty.size() < 8 => ty,
            () if self.is_within(Self::U32) => Type::U32,
            () if self.is_within(Self::I32) => Type::I32,
            () => ty,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Default)]
pub(super) struct Linear {
    /// Each atom with its factor, which is not 0, in the order in which the atoms were computed.
    terms: SmallVec<[(Value, i64); 3]>,
    pub constant: i128,
}

fn number(atom: Value) -> u32 {
    let Source::Computed(number) = atom.source else { unreachable!("an atom is no constant") };
    number
}

/// The number nearest to 0 that has the same bits in this type.
fn wrapped(number: i128, ty: Type) -> i128 {
    let unused = 128 - ty.bits();
    number << unused >> unused
}

impl Linear {
    pub fn constant(constant: i128) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    /// An integer constant, or else one atom.
    pub fn of(value: Value) -> Self {
        value
            .known()
            .map_or_else(|| Self { terms: smallvec![(value, 1)], constant: 0 }, Self::constant)
    }

    pub fn terms(&self) -> &[(Value, i64)] {
        &self.terms
    }

    pub fn known(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<Value> {
        match self.terms[..] {
            [(atom, 1)] if self.constant == 0 => Some(atom),
            _ => None,
        }
    }

    pub fn shifted(mut self, by: i128) -> Self {
        self.constant += by;
        self
    }

    /// The terms that `keep` accepts, with no constant.
    pub fn part(&self, keep: impl Fn(Value) -> bool) -> Self {
        Self { terms: self.terms.iter().copied().filter(|it| keep(it.0)).collect(), constant: 0 }
    }

    /// `self + factor * other`, unless that has too many terms or too large a factor. Those limits
    /// keep all arithmetic on ranges within an `i128`.
    pub fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        sum.constant = other.constant.checked_mul(factor)?.checked_add(self.constant)?;
        for &(atom, own) in &other.terms {
            let at = sum.terms.partition_point(|it| number(it.0) < number(atom));
            if sum.terms.get(at).is_none_or(|it| it.0 != atom) {
                sum.terms.insert(at, (atom, 0));
            }
            let total = i128::from(own).checked_mul(factor)?.checked_add(sum.terms[at].1.into())?;
            sum.terms[at].1 =
                (total.unsigned_abs() <= MAX_LINEAR_FACTOR).then_some(total as i64)?;
        }
        sum.terms.retain(|it| it.1 != 0);
        let is_small = sum.constant.unsigned_abs() <= MAX_LINEAR_FACTOR << 64;
        (is_small && sum.terms.len() <= MAX_LINEAR_TERMS).then_some(sum)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(-1, other)
    }

    pub fn negated(&self) -> Self {
        let terms = self.terms.iter().map(|&(atom, factor)| (atom, -factor)).collect();
        Self { terms, constant: -self.constant }
    }

    /// The sum with the smallest numbers that has the same bits in this type.
    pub fn wrapped(mut self, ty: Type) -> Self {
        self.terms.iter_mut().for_each(|it| it.1 = wrapped(it.1.into(), ty) as i64);
        self.terms.retain(|it| it.1 != 0);
        self.constant = wrapped(self.constant, ty);
        self
    }

    /// `quotient` and `rest` such that this is `quotient * divisor + rest`. The quotient has the terms whose
    /// factors the divisor divides.
    pub fn divided(&self, divisor: i64) -> [Self; 2] {
        let (whole, rest): (SmallVec<_>, _) =
            self.terms.iter().copied().partition(|it| it.1 % divisor == 0);
        let terms = whole.into_iter().map(|(atom, factor)| (atom, factor / divisor)).collect();
        [Self { terms, constant: 0 }, Self { terms: rest, constant: self.constant }]
    }

    /// The greatest common divisor of the factors, and the terms divided by it.
    pub fn factorised(&self) -> (i64, Self) {
        fn divisor(a: i64, b: i64) -> i64 {
            if b == 0 { a.abs() } else { divisor(b, a % b) }
        }
        let common = self.terms.iter().fold(0, |common, it| divisor(common, it.1));
        let terms = self.terms.iter().map(|&(atom, factor)| (atom, factor / common)).collect();
        (common, Self { terms, constant: 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn atom(number: u32) -> Linear {
        Linear::of(Value { ty: Type::U32, source: Source::Computed(number) })
    }

    #[test]
    fn terms_cancel_in_any_order() {
        let sum = atom(2).plus(3, &atom(1)).unwrap().shifted(5);
        assert_eq!(sum, Linear::constant(5).plus(3, &atom(1)).unwrap().plus(1, &atom(2)).unwrap());
        assert_eq!(sum.plus(-3, &atom(1)).unwrap().minus(&atom(2)).unwrap().known(), Some(5));
    }

    #[test]
    fn a_sum_wraps_as_its_type_does() {
        let sum = atom(0).plus(1 << 32, &atom(1)).unwrap().shifted(u32::MAX.into());
        assert_eq!(sum.clone().wrapped(Type::U32), atom(0).shifted(-1));
        assert_eq!(sum.clone().wrapped(Type::U64), sum);
    }

    #[test]
    fn a_sum_too_large_to_reason_about_is_refused() {
        assert_eq!(atom(0).plus(1 << 62, &atom(1)), None);
        assert_eq!((1..99).try_fold(atom(0), |sum, next| sum.plus(1, &atom(next))), None);
    }
}
