//! Operations on integers.

use wakeline_kernel::ir::{Binary, Type};

use super::lanes::Lanes;
use super::linear::Linear;
use super::walk::Walk;
use crate::cpu::batch::frame::Site;
use crate::cpu::batch::machine::*;
use crate::cpu::batch::routines;
use crate::cpu::batch::tuning::MAX_LINEAR_TERMS;

impl Walk<'_> {
    /// `a op b`, where a shift's count is a `U32`. It may assume things only if it has a site.
    pub fn integer(
        &mut self,
        op: Binary,
        ty: Type,
        [a, b]: [&Lanes; 2],
        site: Option<Site>,
    ) -> Lanes {
        if let Some(result) = self.on_lines(op, ty, a, b) {
            return result;
        }
        if let Some(result) = site.and_then(|site| self.assumed_in_period(op, ty, [a, b], site)) {
            return result;
        }
        if ty == Type::U64
            && let Some(result) = self.in_words(op, a, b)
        {
            return result;
        }
        let constant = self.known_integer(b, ty).map(|it| it as u64);
        let power = constant.filter(|it| it.is_power_of_two() && it >> 63 == 0);
        let shift = power.map(|it| Lanes::integer(it.ilog2().into()));
        let result = match (op, shift) {
            (Binary::Mul, Some(shift)) => return self.integer(Binary::Shl, ty, [a, &shift], None),
            (Binary::Div, Some(shift)) => return self.divide_by_shifting(ty, a, b, &shift),
            (Binary::Div, _) => return self.divide_lanes(ty, a, b),
            (Binary::Rem, Some(_)) if !ty.is_signed() => {
                let mask = self.integer(Binary::Sub, ty, [b, &Lanes::integer(1)], None);
                return self.integer(Binary::And, ty, [a, &mask], None);
            }
            (Binary::Rem, _) => {
                let quotient = self.integer(Binary::Div, ty, [a, b], None);
                let whole = self.integer(Binary::Mul, ty, [&quotient, b], None);
                return self.integer(Binary::Sub, ty, [a, &whole], None);
            }
            (Binary::Mul, _) if ty.size() == 8 && self.is_short(a) && self.is_short(b) => {
                self.zip(opcodes::MULTIPLY_HALVES, ty, a, b)
            }
            (Binary::Shl | Binary::Shr, _) => {
                let count = self.convert(b, Type::U32, ty.in_words().unsigned(), None);
                self.zip(opcodes::binary(op, ty), ty.in_words(), a, &count)
            }
            _ => self.zip(opcodes::binary(op, ty), ty, a, b),
        };
        if ty.size() == 8 {
            self.note_origin(&result, op, ty, [a, b]);
        }
        let may_overflow = matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl);
        if may_overflow { self.wrap(result, ty) } else { result }
    }

    /// Extends the low bits of each lane, as an integer of this type, to its word.
    pub fn wrap(&mut self, x: Lanes, ty: Type) -> Lanes {
        if !ty.is_subword() || x.is_uniform() {
            return x;
        }
        let (word, unused) = (ty.in_words(), Lanes::integer((32 - ty.bits()).into()));
        if !ty.is_signed() {
            let mask = Lanes::integer(ty.bounds().1 as i64);
            return self.zip(opcodes::binary(Binary::And, word), word, &x, &mask);
        }
        let shifted = self.zip(opcodes::binary(Binary::Shl, word), word, &x, &unused);
        self.zip(opcodes::binary(Binary::Shr, word), word, &shifted, &unused)
    }

    /// The result, if it is certain to be uniform or affine.
    fn on_lines(&mut self, op: Binary, ty: Type, a: &Lanes, b: &Lanes) -> Option<Lanes> {
        let (a_line, b_line) = (a.line()?, b.line()?);
        let (base, stride) = match (op, a.as_uniform(), b.as_uniform()) {
            (Binary::Add, ..) => (a_line.0.plus(b_line.0), a_line.1.plus(b_line.1)),
            (Binary::Sub, ..) => (a_line.0.minus(b_line.0), a_line.1.minus(b_line.1)),
            (_, Some(a), Some(b)) => (self.on_scalars(op, ty, a, b), 0.into()),
            (Binary::Mul, Some(a), _) => (self.product(a, b_line.0), self.product(a, b_line.1)),
            (Binary::Mul | Binary::Shl, _, Some(b)) => {
                (self.on_scalars(op, ty, a_line.0, b), self.on_scalars(op, ty, a_line.1, b))
            }
            _ => return None,
        };
        let base =
            if base.terms.len() > MAX_LINEAR_TERMS { self.scalar(&base).into() } else { base };
        Some(Lanes::Integer { base, stride })
    }

    /// An operation other than a sum or a difference. A divisor is not zero, and the quotient fits.
    pub fn on_scalars(&mut self, op: Binary, ty: Type, a: &Linear, b: &Linear) -> Linear {
        let how = match (op, a.known(), b.known()) {
            (Binary::Mul, ..) => return self.product(a, b),
            (Binary::Shl, _, Some(count)) => return a.times(1 << (count & 63)),
            (Binary::And, Some(a), Some(b)) => return (a & b).into(),
            (Binary::Or, Some(a), Some(b)) => return (a | b).into(),
            (Binary::Xor, Some(a), Some(b)) => return (a ^ b).into(),
            (Binary::Div, ..) => return self.divide_scalars(ty, a, b),
            (Binary::Rem, ..) => {
                let quotient = self.divide_scalars(ty, a, b);
                return a.minus(&self.product(&quotient, b));
            }
            (Binary::Shr, ..) => {
                let a = self.exact(a, ty);
                return match (a.known(), b.known(), ty.is_signed()) {
                    (Some(a), Some(count), true) => (a >> (count & 63)).into(),
                    (Some(a), Some(count), false) => ((a as u64 >> (count & 63)) as i64).into(),
                    (.., true) => self.arithmetic(Arithmetic::ShiftRightSigned, &a, b),
                    (.., false) => self.arithmetic(Arithmetic::ShiftRight, &a, b),
                };
            }
            (Binary::Shl, ..) => Arithmetic::ShiftLeft,
            (Binary::And, ..) => Arithmetic::And,
            (Binary::Or, ..) => Arithmetic::Or,
            (Binary::Xor, ..) => Arithmetic::Xor,
            _ => unreachable!("{op:?} is not done on scalars"),
        };
        self.arithmetic(how, a, b)
    }

    fn divide_scalars(&mut self, ty: Type, a: &Linear, b: &Linear) -> Linear {
        let (a, b, is_signed) = (self.exact(a, ty), self.exact(b, ty), ty.is_signed());
        let divisor = b.known().filter(|&it| it > 0);
        match (a.known(), divisor) {
            (Some(a), Some(b)) if is_signed || a >= 0 => return (a / b).into(),
            (_, Some(b)) if !is_signed && b.count_ones() == 1 => {
                return self.on_scalars(Binary::Shr, Type::U64, &a, &i64::from(b.ilog2()).into());
            }
            _ => {}
        }
        let (op, operands) =
            (Op::Divide { is_signed }, operands([self.scalar(&a), self.scalar(&b)]));
        // Any other divisor could trap if the division ran ahead of its check.
        match divisor {
            Some(_) => self.code.pure(op, Class::Scalar, operands).into(),
            None => self.code.repeatable(op, Class::Scalar, operands).into(),
        }
    }

    /// `a / b`, where `b` is 1 shifted left by `shift`.
    fn divide_by_shifting(&mut self, ty: Type, a: &Lanes, b: &Lanes, shift: &Lanes) -> Lanes {
        let mut apply = |op, a: &Lanes, b: &Lanes| self.integer(op, ty, [a, b], None);
        if !ty.is_signed() {
            return apply(Binary::Shr, a, shift);
        }
        // A negative number gets `b - 1` added, so that it rounds towards zero.
        let sign = apply(Binary::Shr, a, &Lanes::integer((ty.bits() - 1).into()));
        let most = apply(Binary::Sub, b, &Lanes::integer(1));
        let bias = apply(Binary::And, &sign, &most);
        let biased = apply(Binary::Add, a, &bias);
        apply(Binary::Shr, &biased, shift)
    }

    fn divide_lanes(&mut self, ty: Type, a: &Lanes, b: &Lanes) -> Lanes {
        if ty.size() == 8 {
            let [quotient, _] = self.call(routines::divide(ty.is_signed()), ty, &[a, b]);
            return quotient;
        }
        // An `f64` has so many more bits that its rounding never reaches the next integer.
        let [a, b] = [a, b].map(|it| self.convert(it, ty, Type::F64, None));
        let quotient = if b.is_uniform() && !ty.is_signed() {
            let [half, one] = [0.5_f64, 1.0].map(|it| self.constant(Type::F64, it.to_bits()));
            let mut apply = |op, a: &Lanes, b: &Lanes| {
                self.zip(opcodes::binary(op, Type::F64), Type::F64, a, b)
            };
            let (middle, reciprocal) =
                (apply(Binary::Add, &a, &half), apply(Binary::Div, &one, &b));
            apply(Binary::Mul, &middle, &reciprocal)
        } else {
            self.zip(opcodes::binary(Binary::Div, Type::F64), Type::F64, &a, &b)
        };
        self.convert(&quotient, Type::F64, ty, None)
    }
}
