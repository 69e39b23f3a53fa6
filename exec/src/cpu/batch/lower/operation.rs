//! Lowers one operation of the IR.

use wakeline_kernel::ir::{Binary, HostOperation, Operation, Type, Unary, Value};

use super::lanes::{Lanes, Parts};
use super::truth::{Agreement, Formula, Truth};
use super::walk::{Walk, number};
use crate::cpu::batch::frame::{self, Exit, Site};
use crate::cpu::batch::machine::*;
use crate::cpu::batch::routines;

/// The site of what computing `value` assumes.
fn site_of(value: Value) -> Site {
    2 * number(value)
}

/// The site of what choosing by the condition `value` assumes.
pub(super) fn site_of_choice(value: Value) -> Site {
    site_of(value) + 1
}

impl Walk<'_> {
    pub fn operation(&mut self, result: Value, operation: &Operation) -> Lanes {
        let (ty, site) = (result.ty, site_of(result));
        match *operation {
            _ if ty == Type::F16 => self.unsupported(ty),
            Operation::Get(variable) => self.variable(variable.id),
            Operation::Opaque(x) => self.get(x),
            Operation::Argument { offset: frame::POSITION } => self.position.clone(),
            Operation::Argument { offset } => {
                let bits = Lanes::uniform(self.input(offset).into());
                self.bitcast(&bits, ty.unsigned(), ty)
            }
            Operation::Unary(op, x) => self.unary(result, op, x),
            Operation::Binary(op, a, b) if ty.is_float() => self.float(result, op, [a, b]),
            Operation::Binary(op, a, b) => {
                let (a, b) = (self.get(a), self.get(b));
                match ty {
                    Type::Bool => Lanes::Truth(self.logic(op, a.truth(), b.truth())),
                    _ => self.integer(op, ty, [&a, &b], Some(site)),
                }
            }
            Operation::Compare(how, a, b) => {
                let sides = [self.get(a), self.get(b)];
                Lanes::Truth(self.compare(how, a.ty, sides, site))
            }
            Operation::Select { condition, then, otherwise } => {
                let [truth, then, otherwise] = [condition, then, otherwise].map(|it| self.get(it));
                self.select(truth.truth(), ty, [then, otherwise], site_of_choice(condition))
            }
            Operation::FusedMultiplyAdd(operands) => {
                let operands = operands.map(|it| self.get(it));
                self.multiply_add(ty, operands.each_ref())
            }
            Operation::Convert(x) | Operation::Bitcast(x) if x.ty == Type::F16 => {
                self.unsupported(ty)
            }
            Operation::Convert(x) => {
                let lanes = self.get(x);
                self.convert(&lanes, x.ty, ty, Some(site))
            }
            Operation::Bitcast(x) => {
                let lanes = self.get(x);
                self.bitcast(&lanes, x.ty, ty)
            }
            Operation::Element(array, index) => self.element(array, index),
            Operation::Host(HostOperation::Require, holds) => {
                let holds = self.get(holds);
                self.require(holds.truth(), Exit::Native);
                holds
            }
            Operation::Host(HostOperation::Commit, nothing) => {
                self.has_committed = true;
                // No instruction moves past a label, so every part's guards precede all stores.
                let label = self.code.label();
                self.code.control(Op::Label(label));
                self.get(nothing)
            }
            _ => self.unsupported(ty),
        }
    }

    fn logic(&mut self, op: Binary, a: Truth, b: Truth) -> Truth {
        match op {
            Binary::And => self.and(a, b),
            Binary::Or => self.or(a, b),
            Binary::Xor => {
                let opposite = self.not(b);
                self.select_truth(a, opposite, b)
            }
            _ => self.unsupported(Type::Bool).truth(),
        }
    }

    fn unary(&mut self, result: Value, op: Unary, operand: Value) -> Lanes {
        let (ty, x) = (operand.ty, self.get(operand));
        match op {
            Unary::Not if ty == Type::Bool => Lanes::Truth(self.not(x.truth())),
            Unary::Not => self.integer(Binary::Sub, ty, [&Lanes::integer(-1), &x], None),
            Unary::Negate if ty.is_float() => self.negate(ty, &x),
            Unary::Negate => self.integer(Binary::Sub, ty, [&Lanes::integer(0), &x], None),
            Unary::Floor => self.map(opcodes::round(opcodes::DOWN, ty), ty, &x),
            Unary::Sqrt => self.map(opcodes::square_root(ty), ty, &x),
            Unary::Function(function) => self.function(result, function, operand),
            Unary::HighestBit => {
                let zeros = self.map(opcodes::LEADING_ZEROS, ty, &x);
                self.integer(Binary::Sub, ty, [&Lanes::integer(31), &zeros], None)
            }
            Unary::CountOnes => self.call(routines::COUNT_ONES, ty, &[&x])[0].clone(),
            Unary::ReverseBits => self.call(routines::REVERSE_BITS, ty, &[&x])[0].clone(),
            _ => self.unsupported(ty),
        }
    }

    pub fn select(
        &mut self,
        condition: Truth,
        ty: Type,
        [then, otherwise]: [Lanes; 2],
        site: Site,
    ) -> Lanes {
        match self.decided(condition) {
            Some(false) => return otherwise,
            None if then != otherwise => {}
            _ => return then,
        }
        if ty == Type::Bool {
            return Lanes::Truth(self.select_truth(condition, then.truth(), otherwise.truth()));
        }
        if let Formula::Not(inner) = self.formula(condition) {
            return self.select(inner, ty, [otherwise, then], site);
        }
        let is_agreed = self.agreement(condition) != Agreement::None;
        if let (true, Some(a), Some(b)) = (is_agreed, then.line(), otherwise.line()) {
            if then.is_uniform() == otherwise.is_uniform() {
                let test = self.test(condition);
                let (base, stride) = (self.choose(&test, a.0, b.0), self.choose(&test, a.1, b.1));
                return Lanes::Integer { base, stride };
            }
            // An index that is clamped is mostly left as it is.
            if (self.may_speculate)(site) {
                let (holds, affine) = if then.is_affine() {
                    (condition, then)
                } else {
                    (self.not(condition), otherwise)
                };
                self.require(holds, Exit::Refuted(site));
                return affine;
            }
        }
        let masks = self.masks(condition, None);
        let parts = self.blend(&masks, ty, &then, &otherwise);
        match self.agreement(condition) {
            Agreement::Certain => self.result(parts, ty, &[&then, &otherwise]),
            _ => Lanes::Vector(parts),
        }
    }

    /// `then` in the lanes of `masks`, and `otherwise` in the others.
    pub fn blend(&mut self, masks: &Parts, ty: Type, then: &Lanes, otherwise: &Lanes) -> Parts {
        let (then, otherwise) = (self.vector(then, ty), self.vector(otherwise, ty));
        let op = Op::Vector(opcodes::blend(ty), self.length(ty));
        self.each(then.len(), |this, at| {
            let mask = this.mask_at(masks, ty, at);
            this.code.pure(
                op,
                Class::Vector,
                [Some(otherwise[at]), Some(then[at]), None, Some(mask)],
            )
        })
    }
}
