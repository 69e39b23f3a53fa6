//! Scalar integers as sums that have not been computed yet. An address then costs a loop only the
//! terms that change in it, and constants become offsets in the instructions.

use smallvec::{SmallVec, smallvec};
use wakeline_kernel::ir::Type;

use super::walk::Walk;
use crate::cpu::batch::machine::*;

/// A constant plus multiples of registers, wrapping at 64 bits. For a narrower type only the low
/// bits count, until [`Walk::exact`] extends them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    pub constant: i64,
    /// In the order of the registers, and with no factor of zero.
    pub terms: SmallVec<[(Reg, i64); 2]>,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self { constant, terms: SmallVec::new() }
    }
}

impl From<Reg> for Linear {
    fn from(reg: Reg) -> Self {
        Self { constant: 0, terms: smallvec![(reg, 1)] }
    }
}

impl Linear {
    pub fn known(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn plus(&self, other: &Self) -> Self {
        let mut terms = self.terms.clone();
        for &(reg, factor) in &other.terms {
            match terms.binary_search_by_key(&reg, |it| it.0) {
                Ok(at) => terms[at].1 = terms[at].1.wrapping_add(factor),
                Err(at) => terms.insert(at, (reg, factor)),
            }
        }
        terms.retain(|it| it.1 != 0);
        Self { constant: self.constant.wrapping_add(other.constant), terms }
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.times(-1))
    }

    pub fn times(&self, factor: i64) -> Self {
        let terms = self.terms.iter().map(|&(reg, old)| (reg, old.wrapping_mul(factor)));
        let terms = terms.filter(|it| it.1 != 0).collect();
        Self { constant: self.constant.wrapping_mul(factor), terms }
    }

    pub fn without_constant(&self) -> Self {
        Self { constant: 0, terms: self.terms.clone() }
    }
}

/// The low bits of `number` as an integer of this type, extended to 64.
fn extended(number: i64, ty: Type) -> i64 {
    let unused = 64 - ty.bits();
    if ty.is_signed() {
        number << unused >> unused
    } else {
        ((number as u64) << unused >> unused) as i64
    }
}

impl Walk<'_> {
    pub fn arithmetic(&mut self, how: Arithmetic, a: &Linear, b: &Linear) -> Linear {
        let operands = operands([self.scalar(a), self.scalar(b)]);
        self.code.pure(Op::Arithmetic(how), Class::Scalar, operands).into()
    }

    pub fn product(&mut self, a: &Linear, b: &Linear) -> Linear {
        match (a.known(), b.known()) {
            (Some(factor), _) => b.times(factor),
            (_, Some(factor)) => a.times(factor),
            _ => self.arithmetic(Arithmetic::Mul, a, b),
        }
    }

    /// A register with the sum. The terms that change least often come first.
    pub fn scalar(&mut self, sum: &Linear) -> Reg {
        let mut terms = sum.terms.clone();
        terms.sort_by_key(|&(reg, factor)| (self.code.depth_of(reg), factor < 0));
        let mut apply = |how, a, b: Result<Reg, i64>| {
            let b = b.unwrap_or_else(|number| self.code.immediate(number));
            self.code.pure(Op::Arithmetic(how), Class::Scalar, operands([a, b]))
        };
        let mut total = None;
        for (reg, factor) in terms {
            let term = match (total, factor) {
                (_, 1) | (Some(_), -1) => reg,
                _ => apply(Arithmetic::Mul, reg, Err(factor)),
            };
            let how = if factor == -1 { Arithmetic::Sub } else { Arithmetic::Add };
            total = Some(total.map_or(term, |total| apply(how, total, Ok(term))));
        }
        match total {
            None => self.code.immediate(sum.constant),
            Some(total) if sum.constant == 0 => total,
            Some(total) => apply(Arithmetic::Add, total, Err(sum.constant)),
        }
    }

    /// The same integer of this type, with all 64 bits right.
    pub fn exact(&mut self, sum: &Linear, ty: Type) -> Linear {
        match sum.known() {
            _ if ty.size() == 8 => sum.clone(),
            Some(number) => extended(number, ty).into(),
            None => {
                let operands = operands([self.scalar(sum)]);
                self.code.pure(Op::Extend(ty), Class::Scalar, operands).into()
            }
        }
    }

    /// An address as a register and an offset.
    pub fn address(&mut self, address: &Linear) -> (Reg, i32) {
        match i32::try_from(address.constant) {
            Ok(offset) => (self.scalar(&address.without_constant()), offset),
            Err(_) => (self.scalar(address), 0),
        }
    }
}
