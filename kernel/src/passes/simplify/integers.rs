//! The rules for arithmetic on integers of 32 and 64 bits: which results are sums, the ranges of the
//! others, and when 32 bits give the same result as 64.

use std::cmp::Ordering;

use super::super::linear::{Linear, Range};
use super::Simplifier;
use crate::ir::{Binary, Comparison, Type, Value};
use crate::tuning::MAX_LINEAR_FACTOR;

impl Simplifier {
    pub(super) fn convert(&mut self, sum: Linear, from: Type, to: Type) -> Linear {
        let Range { least, greatest } = self.facts.rough_range(&sum);
        match to.size().cmp(&from.size()) {
            Ordering::Greater => self.unwrapped(&sum, from).0,
            // This is no index. Its high half is likely to be used too, and one instruction gives both.
            Ordering::Less
                if greatest - least > MAX_LINEAR_FACTOR as i128 && sum.terms().len() == 1 =>
            {
                Linear::of(self.compute(&sum, from))
            }
            _ => sum,
        }
    }

    /// A sum that equals the value of type `ty`, and its range. A value that may have wrapped becomes an
    /// atom.
    fn unwrapped(&mut self, sum: &Linear, ty: Type) -> (Linear, Range) {
        self.facts.exact(sum, ty).unwrap_or_else(|| {
            let atom = Linear::of(self.compute(sum, ty));
            let range = self.facts.range(&atom);
            (atom, range)
        })
    }

    pub(super) fn binary(&mut self, op: Binary, ty: Type, a: Linear, b: Linear) -> Linear {
        let sum = match (op, a.known(), b.known()) {
            (Binary::Add, ..) => a.plus(1, &b),
            (Binary::Sub, ..) => a.minus(&b),
            (Binary::Mul, Some(factor), _) => self.scaled(ty, &b, factor),
            (Binary::Mul, _, Some(factor)) => self.scaled(ty, &a, factor),
            (Binary::Shl, _, Some(count @ 0..32)) => self.scaled(ty, &a, 1 << count),
            _ => None,
        };
        sum.unwrap_or_else(|| match op {
            Binary::Add | Binary::Sub => self.result(op, ty, [&a, &b], Range::of(ty)),
            Binary::Mul => self.product(ty, &a, &b),
            Binary::Div | Binary::Rem => self.division(op, ty, &a, &b),
            Binary::And | Binary::Or | Binary::Xor => self.bitwise(op, ty, &a, &b),
            Binary::Shl | Binary::Shr => self.shift(op, ty, &a, &b),
            Binary::Function(_) => unreachable!("functions are of floats"),
        })
    }

    /// Computes `a op b` in type `ty`, as an atom whose range is known.
    fn result(&mut self, op: Binary, ty: Type, [a, b]: [&Linear; 2], range: Range) -> Linear {
        if range.least == range.greatest {
            return Linear::constant(range.least);
        }
        let second = if matches!(op, Binary::Shl | Binary::Shr) { Type::U32 } else { ty };
        let (a, b) = (self.compute(a, ty), self.compute(b, second));
        let value = self.arithmetic(op, a, b);
        self.atom(value, range)
    }

    /// Multiplying each term costs more than multiplying their sum, and helps only with an index. A sum
    /// that can be any number, as a hash can, is computed first.
    fn scaled(&mut self, ty: Type, sum: &Linear, factor: i128) -> Option<Linear> {
        let product = Linear::default().plus(factor, sum)?;
        let Range { least, greatest } = self.facts.range(&product);
        if sum.terms().len() <= 1 || (greatest - least) >> ty.bits() == 0 {
            return Some(product);
        }
        Linear::default().plus(factor, &Linear::of(self.compute(sum, ty)))
    }

    fn product(&mut self, ty: Type, a: &Linear, b: &Linear) -> Linear {
        let [x, y] = [a, b].map(|it| self.facts.range_as(it, ty));
        let corners = [
            (x.least, y.least),
            (x.least, y.greatest),
            (x.greatest, y.least),
            (x.greatest, y.greatest),
        ];
        let corners = corners.map(|(x, y)| x.saturating_mul(y)).map(|it| Range::new(it, it));
        let range =
            corners.into_iter().reduce(Range::union).filter(|it| it.is_within(Range::of(ty)));
        let range = range.unwrap_or(Range::of(ty));
        self.result(Binary::Mul, range.narrowest(ty), [a, b], range)
    }

    fn division(&mut self, op: Binary, ty: Type, a: &Linear, b: &Linear) -> Linear {
        let ((a, x), (b, y)) = (self.unwrapped(a, ty), self.unwrapped(b, ty));
        let both = x.union(y);
        if both.least < 0 || y.least.min(y.greatest) < 1 {
            // The least `i32` divided by -1 needs a further bit.
            let narrow = if both.least > i32::MIN.into() { both.narrowest(ty) } else { ty };
            let most = match op {
                Binary::Div => x.least.abs().max(x.greatest.abs()),
                _ => y.least.abs().max(y.greatest.abs()) - 1,
            };
            let range = if y.least > 0 { Range::new(-most, most) } else { Range::of(narrow) };
            return self.result(op, narrow, [&a, &b], range);
        }
        // `(i * n + j) / n` is `i`.
        if let Some(divisor) = b.known().and_then(|it| i64::try_from(it).ok()) {
            let ([whole, rest], divisor) = (a.divided(divisor), i128::from(divisor));
            let Range { least, greatest } = self.facts.range(&rest);
            let more = least.div_euclid(divisor);
            if more == greatest.div_euclid(divisor) {
                return if op == Binary::Div {
                    whole.shifted(more)
                } else {
                    rest.shifted(-more * divisor)
                };
            }
        }
        let narrow = if both.is_within(Range::U32) { Type::U32 } else { ty.unsigned() };
        let mut quotients = Range::new(x.least / y.greatest, x.greatest / y.least);
        if self.facts.decide(Comparison::Less, ty, &a, &b) == Some(true) {
            quotients = Range::new(0, 0);
        }
        let rest = a.plus(-quotients.least, &b);
        match (op, quotients.greatest - quotients.least, rest) {
            (Binary::Div, ..) => {
                let quotient = self.result(op, narrow, [&a, &b], quotients);
                if let Some(rest) = b.known().and_then(|divisor| a.plus(-divisor, &quotient)) {
                    self.facts.assume_at_most_zero(rest.negated());
                    self.facts.assume_at_most_zero(rest.shifted(1 - y.greatest));
                }
                quotient
            }
            (_, 0, Some(rest)) => rest,
            // A periodic index, such as `(i + 1) % n`, needs no division.
            (_, 1, Some(rest)) if let Some(wrapped) = rest.minus(&b) => {
                let is_inside = self.compare(Comparison::Less, ty, rest.clone(), b);
                self.select_sum(ty, is_inside, [rest, wrapped])
            }
            _ => self.result(op, narrow, [&a, &b], Range::new(0, x.greatest.min(y.greatest - 1))),
        }
    }

    fn bitwise(&mut self, op: Binary, ty: Type, a: &Linear, b: &Linear) -> Linear {
        let [x, y] = [a, b].map(|it| self.facts.range_as(it, ty));
        // All the bits that a number in the range can have.
        let ones = |it: Range| {
            if it.least < 0 {
                -1
            } else {
                (it.greatest.max(0) as u128 + 1).next_power_of_two() as i128 - 1
            }
        };
        for (number, range, mask) in [(a, x, b), (b, y, a)] {
            match (op, mask.known()) {
                (Binary::And, Some(mask)) if mask & ones(range) == ones(range) => {
                    return number.clone();
                }
                (Binary::And, Some(mask)) if mask & ones(range) == 0 => return Linear::constant(0),
                (Binary::Or | Binary::Xor, Some(0)) => return number.clone(),
                _ => {}
            }
        }
        let greatest = match op {
            Binary::And => [x, y].iter().filter(|it| it.least >= 0).map(|it| it.greatest).min(),
            _ => Some(ones(x) | ones(y)).filter(|&it| it >= 0),
        };
        let narrow = if x.union(y).is_within(Range::U32) { x.union(y).narrowest(ty) } else { ty };
        self.result(op, narrow, [a, b], greatest.map_or(Range::of(ty), |it| Range::new(0, it)))
    }

    fn shift(&mut self, op: Binary, ty: Type, a: &Linear, count: &Linear) -> Linear {
        let (x, counts) = (self.facts.range_as(a, ty), self.facts.range_as(count, Type::U32));
        if !counts.is_within(Range::new(0, (ty.bits() - 1).into())) {
            return self.result(op, ty, [a, count], Range::of(ty));
        }
        let by = |count: i128| match op {
            Binary::Shl => Range::new(x.least << count, x.greatest << count),
            _ => Range::new(x.least >> count, x.greatest >> count),
        };
        let range = by(counts.least).union(by(counts.greatest));
        let range = if range.is_within(Range::of(ty)) { range } else { Range::of(ty) };
        let narrow = if counts.greatest < 32 { x.union(range).narrowest(ty) } else { ty };
        self.result(op, narrow, [a, count], range)
    }

    /// Both sums as values of the narrowest type in which they compare as values of type `ty` do.
    pub(super) fn comparable(&mut self, ty: Type, a: &Linear, b: &Linear) -> [Value; 2] {
        let fits = |sum, range| self.facts.fitted(sum, ty, range).is_some();
        // Cut to 32 bits, a number that has wrapped a little below zero is still above any size.
        let (near, size) = (Range::I32.union(Range::U32), Range::I32.intersection(Range::U32));
        let narrow = match () {
            () if ty.size() == 4 => ty,
            () if fits(a, Range::U32) && fits(b, Range::U32) => Type::U32,
            () if ty.is_signed() && fits(a, Range::I32) && fits(b, Range::I32) => Type::I32,
            () if ty.is_signed() => ty,
            () if fits(a, near) && fits(b, size) || fits(a, size) && fits(b, near) => Type::U32,
            () => ty,
        };
        [a, b].map(|sum| self.compute(sum, narrow))
    }
}
