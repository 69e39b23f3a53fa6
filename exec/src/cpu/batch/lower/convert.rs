//! Conversions between types of numbers.

use wakeline_kernel::ir::Type;

use super::lanes::{Lanes, Parts};
use super::origin::Origin;
use super::walk::Walk;
use crate::cpu::batch::frame::Site;
use crate::cpu::batch::machine::*;

impl Walk<'_> {
    /// It may assume things only if it has a site.
    pub fn convert(&mut self, x: &Lanes, from: Type, to: Type, site: Option<Site>) -> Lanes {
        let are_integers = !from.is_float() && !to.is_float();
        if let (true, Some(base)) = (are_integers, x.as_uniform()) {
            return Lanes::uniform(if to.size() > from.size() {
                self.exact(base, from)
            } else {
                base.clone()
            });
        }
        if are_integers && x.is_affine() && !to.is_subword() {
            if to.size() <= from.size() {
                return x.clone();
            }
            if let Some(wider) = site.and_then(|site| self.assumed_wider(x, from, site)) {
                return wider;
            }
        }
        if are_integers
            && from.size() == 8
            && to.size() < 8
            && let Some(low) = self.low_words(x)
        {
            return self.wrap(low, to);
        }
        let parts = self.vector(x, from);
        let parts = self.convert_words(parts, from.in_words(), to.in_words());
        let converted = self.result(parts, to, &[x]);
        if are_integers && !from.is_signed() && from.size() < 8 && to.size() == 8 {
            self.origins.insert(converted.clone(), Origin::Widened(x.clone()));
        }
        self.wrap(converted, to)
    }

    fn convert_words(&mut self, parts: Parts, from: Type, to: Type) -> Parts {
        let (are_integers, whole) = (!from.is_float() && !to.is_float(), Length::Bits512);
        if from == to || are_integers && from.size() == to.size() {
            return parts;
        }
        let (count, length) =
            (self.registers_for(to), self.length(if from.size() == 8 { from } else { to }));
        let convert = |this: &mut Self, reg| {
            if are_integers && to.size() < from.size() {
                let low_words = this.constant_vector(Type::U32, |lane| 2 * lane % 16);
                return this.on_vectors(opcodes::PERMUTE, whole, Some(low_words), reg);
            }
            this.on_vectors(opcodes::convert(from, to), length, None, reg)
        };
        self.each(count, |this, at| {
            if count == parts.len() {
                convert(this, parts[at])
            } else if count < parts.len() {
                let [low, high] = [2 * at, 2 * at + 1].map(|at| convert(this, parts[at]));
                this.on_vectors(opcodes::LOW_HALVES, whole, Some(low), high)
            } else {
                let half = this.half(parts[at / 2], at % 2);
                convert(this, half)
            }
        })
    }

    /// A vector whose low half is half 0 or half 1 of `reg`.
    pub fn half(&mut self, reg: Reg, half: usize) -> Reg {
        if half == 0 {
            reg
        } else {
            self.on_vectors(opcodes::HIGH_HALVES, Length::Bits512, Some(reg), reg)
        }
    }

    /// The same bits as another type of the same size.
    pub fn bitcast(&mut self, x: &Lanes, from: Type, to: Type) -> Lanes {
        match *x {
            _ if !from.is_float() && !to.is_float() => self.wrap(x.clone(), to),
            Lanes::Splat(reg) if let Some(bits) = self.code.known_bits(reg) => {
                self.constant(to, bits)
            }
            _ => {
                let parts = self.vector(x, from);
                self.result(parts, to, &[x])
            }
        }
    }
}
