//! Conditions. They stay formulas until they are used, since the use decides what is cheapest: a jump,
//! a guard, a mask, or nothing at all if the answer is already known.

use foldhash::HashMap;
use wakeline_kernel::ir::{Comparison, Type};

use super::lanes::{Lanes, Parts};
use super::linear::Linear;
use super::walk::Walk;
use crate::cpu::batch::frame::{Exit, Site};
use crate::cpu::batch::machine::*;
use crate::cpu::batch::tuning::MAX_FORMULA_SIZE;

/// A formula. Equal formulas have the same number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Truth(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    Known(bool),
    Not(Truth),
    And(Truth, Truth),
    Compare(Comparison, Type, [Lanes; 2]),
    Masks(Parts),
}

/// Whether a condition is the same in all lanes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Agreement {
    Certain,
    /// It is [assumed](super::speculation) to be.
    Assumed,
    None,
}

struct Node {
    formula: Formula,
    agreement: Agreement,
    site: Site,
    size: usize,
}

#[derive(Default)]
pub(super) struct Truths {
    nodes: Vec<Node>,
    numbers: HashMap<Formula, Truth>,
    /// What is known to hold in the active lanes.
    pub facts: Vec<Truth>,
}

/// A comparison of two scalars.
pub(super) type Test = (Relation, [Linear; 2]);

pub(super) fn relation(how: Comparison, ty: Type) -> Relation {
    match (how, ty.is_signed()) {
        (Comparison::Equal, _) => Relation::EQUAL,
        (Comparison::Less, true) => Relation::LESS,
        (Comparison::Less, false) => Relation::BELOW,
        (Comparison::LessOrEqual, true) => Relation::LESS_OR_EQUAL,
        (Comparison::LessOrEqual, false) => Relation::BELOW_OR_EQUAL,
    }
}

/// Building formulas.
impl Walk<'_> {
    pub fn formula(&self, truth: Truth) -> Formula {
        self.truths.nodes[truth.0].formula.clone()
    }

    pub fn agreement(&self, truth: Truth) -> Agreement {
        self.truths.nodes[truth.0].agreement
    }

    fn node(&mut self, formula: Formula, agreement: Agreement, site: Site, size: usize) -> Truth {
        let Truths { nodes, numbers, .. } = &mut self.truths;
        *numbers.entry(formula).or_insert_with_key(|formula| {
            nodes.push(Node { formula: formula.clone(), agreement, site, size });
            Truth(nodes.len() - 1)
        })
    }

    pub fn known_truth(&mut self, holds: bool) -> Truth {
        self.node(Formula::Known(holds), Agreement::Certain, 0, 1)
    }

    pub fn truth_of_masks(&mut self, masks: Parts) -> Truth {
        self.node(Formula::Masks(masks), Agreement::None, 0, 1)
    }

    /// Whether a scalar is not zero.
    pub fn truth_of_scalar(&mut self, scalar: Linear) -> Truth {
        self.compare(Comparison::Less, Type::U64, [Lanes::integer(0), Lanes::uniform(scalar)], 0)
    }

    pub fn compare(&mut self, how: Comparison, ty: Type, sides: [Lanes; 2], site: Site) -> Truth {
        if let (Comparison::Equal, Some(a), Some(b)) = (how, sides[0].line(), sides[1].line())
            && a.1 == b.1
            && sides[0].is_affine()
        {
            return self.compare(how, ty, [a.0, b.0].map(|it| Lanes::uniform(it.clone())), site);
        }
        if let [Some(a), Some(b)] = sides.each_ref().map(|it| self.known_integer(it, ty)) {
            let order = if ty.is_signed() { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
            return self.known_truth(match how {
                Comparison::Equal => order.is_eq(),
                Comparison::Less => order.is_lt(),
                Comparison::LessOrEqual => order.is_le(),
            });
        }
        if ty == Type::U64
            && let Some(truth) = self.compare_words(how, &sides)
        {
            return truth;
        }
        let agreement = match sides.iter().all(Lanes::is_uniform) {
            true => Agreement::Certain,
            false if self.may_agree(how, &sides, site) => Agreement::Assumed,
            false => Agreement::None,
        };
        self.node(Formula::Compare(how, ty, sides), agreement, site, 1)
    }

    pub fn not(&mut self, truth: Truth) -> Truth {
        let Node { agreement, site, size, .. } = self.truths.nodes[truth.0];
        let formula = match self.formula(truth) {
            Formula::Known(holds) => Formula::Known(!holds),
            Formula::Not(inner) => return inner,
            Formula::Compare(Comparison::Less, ty, [a, b]) if !ty.is_float() => {
                Formula::Compare(Comparison::LessOrEqual, ty, [b, a])
            }
            Formula::Compare(Comparison::LessOrEqual, ty, [a, b]) if !ty.is_float() => {
                Formula::Compare(Comparison::Less, ty, [b, a])
            }
            _ => Formula::Not(truth),
        };
        self.node(formula, agreement, site, size)
    }

    pub fn and(&mut self, a: Truth, b: Truth) -> Truth {
        let [first, second] = [a, b].map(|it| &self.truths.nodes[it.0]);
        match (&first.formula, &second.formula) {
            (Formula::Known(true), _) | (_, Formula::Known(false)) => return b,
            (Formula::Known(false), _) | (_, Formula::Known(true)) => return a,
            _ => {}
        }
        let (agreement, size) = (first.agreement.max(second.agreement), first.size + second.size);
        let both = self.node(Formula::And(a, b), agreement, 0, size);
        match agreement {
            _ if size <= MAX_FORMULA_SIZE => both,
            Agreement::None => {
                let masks = self.masks(both, None);
                self.truth_of_masks(masks)
            }
            _ => {
                let flag = self.flag(both);
                self.truth_of_scalar(flag)
            }
        }
    }

    pub fn or(&mut self, a: Truth, b: Truth) -> Truth {
        let (a, b) = (self.not(a), self.not(b));
        let neither = self.and(a, b);
        self.not(neither)
    }

    pub fn select_truth(&mut self, condition: Truth, then: Truth, otherwise: Truth) -> Truth {
        let opposite = self.not(condition);
        match (self.formula(then), self.formula(otherwise)) {
            (Formula::Known(true), _) => self.or(condition, otherwise),
            (_, Formula::Known(true)) => self.or(opposite, then),
            _ if otherwise == condition => self.and(condition, then),
            _ => {
                let (first, second) = (self.and(condition, then), self.and(opposite, otherwise));
                self.or(first, second)
            }
        }
    }

    /// Notes that the condition holds in the active lanes.
    pub fn assume(&mut self, truth: Truth) {
        self.truths.facts.push(truth);
        if let Formula::And(a, b) = self.truths.nodes[truth.0].formula {
            self.assume(a);
            self.assume(b);
        }
    }

    /// Whether the condition holds in the active lanes, if that is known.
    pub fn decided(&mut self, truth: Truth) -> Option<bool> {
        let opposite = self.not(truth);
        if let Some(&fact) = self.truths.facts.iter().rfind(|&&it| it == truth || it == opposite) {
            return Some(fact == truth);
        }
        match self.truths.nodes[truth.0].formula {
            Formula::Known(holds) => Some(holds),
            Formula::Not(inner) => self.decided(inner).map(|holds| !holds),
            Formula::And(a, b) => match (self.decided(a), self.decided(b)) {
                (Some(false), _) | (_, Some(false)) => Some(false),
                (a, b) => a.and(b),
            },
            _ => None,
        }
    }
}

/// Computing formulas.
impl Walk<'_> {
    /// For a condition on which the lanes agree: tests that all pass exactly if it holds.
    pub fn tests(&mut self, truth: Truth) -> Vec<Test> {
        match self.formula(truth) {
            Formula::And(a, b) => [self.tests(a), self.tests(b)].concat(),
            _ => vec![self.test(truth)],
        }
    }

    /// The same as one test.
    pub fn test(&mut self, truth: Truth) -> Test {
        let is_set = |flag| (Relation::NOT_EQUAL, [flag, 0.into()]);
        match self.formula(truth) {
            Formula::Known(holds) => is_set(i64::from(holds).into()),
            Formula::Not(inner) => {
                let (relation, sides) = self.test(inner);
                (relation.opposite(), sides)
            }
            Formula::And(a, b) => {
                let (first, second) = (self.test(a), self.flag(b));
                is_set(self.choose(&first, &second, &0.into()))
            }
            Formula::Compare(_, ty, _) if ty.is_float() => {
                let masks = self.masks(truth, None);
                let bits = self.code.pure(Op::LowBits, Class::Scalar, operands([masks[0]]));
                is_set(bits.into())
            }
            Formula::Compare(how, ty, sides) => match sides.each_ref().map(Lanes::as_uniform) {
                [Some(a), Some(b)] => (relation(how, ty), [self.exact(a, ty), self.exact(b, ty)]),
                _ => self.agreed_test(how, ty, &sides, self.truths.nodes[truth.0].site),
            },
            Formula::Masks(_) => unreachable!("the lanes do not agree"),
        }
    }

    /// 1 or 0, for a condition on which the lanes agree.
    pub fn flag(&mut self, truth: Truth) -> Linear {
        let test = self.test(truth);
        self.choose(&test, &1.into(), &0.into())
    }

    pub fn choose(
        &mut self,
        (relation, [a, b]): &Test,
        then: &Linear,
        otherwise: &Linear,
    ) -> Linear {
        if then == otherwise {
            return then.clone();
        }
        let operands = operands([a, b, then, otherwise].map(|it| self.scalar(it)));
        self.code.pure(Op::Choose(*relation), Class::Scalar, operands).into()
    }

    /// The lanes in which the condition holds, among those of `within` if that is given.
    pub fn masks(&mut self, truth: Truth, within: Option<&Parts>) -> Parts {
        let parts = self.geometry.parts;
        let masks = match self.formula(truth) {
            Formula::Compare(how, ty, sides) if ty.is_float() || self.varies(truth) => {
                return self.compare_lanes(predicate(how), ty, &sides, within);
            }
            _ if !self.varies(truth) => {
                let test = self.test(truth);
                let bits = self.choose(&test, &(-1).into(), &0.into());
                let operands = operands([self.scalar(&bits)]);
                Parts::from_elem(self.code.pure(Op::ToMask, Class::Mask, operands), parts)
            }
            Formula::And(a, b) => {
                let first = self.masks(a, within);
                return self.masks(b, Some(&first));
            }
            Formula::Not(inner) => {
                if let Formula::Compare(how, ty, sides) = self.formula(inner) {
                    return self.compare_lanes(
                        predicate(how) | opcodes::NEGATED,
                        ty,
                        &sides,
                        within,
                    );
                }
                let masks = self.masks(inner, None);
                return self.each(parts, |this, at| match within {
                    Some(within) => {
                        this.on_masks(opcodes::MASK_AND_NOT, Some(masks[at]), within[at])
                    }
                    None => this.on_masks(opcodes::MASK_NOT, None, masks[at]),
                });
            }
            Formula::Masks(masks) => masks,
            Formula::Known(_) | Formula::Compare(..) => unreachable!("earlier arms take these"),
        };
        self.both_masks(masks, within)
    }

    fn varies(&self, truth: Truth) -> bool {
        self.agreement(truth) != Agreement::Certain
    }

    pub fn both_masks(&mut self, masks: Parts, within: Option<&Parts>) -> Parts {
        let Some(within) = within else { return masks };
        self.each(masks.len(), |this, at| {
            this.on_masks(opcodes::MASK_AND, Some(masks[at]), within[at])
        })
    }

    pub fn compare_lanes(
        &mut self,
        predicate: u8,
        ty: Type,
        [a, b]: &[Lanes; 2],
        within: Option<&Parts>,
    ) -> Parts {
        let (a, b) = (self.vector(a, ty), self.vector(b, ty));
        let (op, parts) =
            (Op::Vector(opcodes::compare(predicate, ty), self.length(ty)), self.geometry.parts);
        let compare = |this: &mut Self, at: usize, mask| {
            this.code.pure(op, Class::Mask, [Some(a[at]), Some(b[at]), None, mask])
        };
        if a.len() == parts {
            return self.each(parts, |this, at| compare(this, at, within.map(|it| it[at])));
        }
        let masks = self.each(parts, |this, at| {
            let [low, high] = [2 * at, 2 * at + 1].map(|at| compare(this, at, None));
            this.on_masks(opcodes::MASK_JOIN, Some(high), low)
        });
        self.both_masks(masks, within)
    }

    /// Abandons the batch unless the condition holds in every active lane.
    pub fn require(&mut self, truth: Truth, exit: Exit) {
        let Node { agreement, site, .. } = self.truths.nodes[truth.0];
        match self.formula(truth) {
            _ if self.decided(truth) == Some(true) => return,
            Formula::And(a, b) => {
                self.require(a, exit);
                self.require(b, exit);
            }
            Formula::Compare(how, ty, sides)
                if agreement == Agreement::Assumed && how != Comparison::Equal =>
            {
                let exit = if exit == Exit::Native { Exit::Refuted(site) } else { exit };
                self.require_of_ends(how, ty, &sides, exit);
            }
            _ if agreement != Agreement::None => {
                let (relation, [a, b]) = self.test(truth);
                self.guard(relation, [&a, &b], exit);
            }
            _ => {
                let (opposite, mask) = (self.not(truth), self.mask.clone());
                let failing = self.masks(opposite, mask.as_ref());
                let op = Op::GuardEmpty(opcodes::mask_test(self.geometry.part_lanes), exit.code());
                self.is_unsupported |= self.has_committed;
                self.each::<_, ()>(failing.len(), |this, at| {
                    this.code.effect(op, operands([failing[at]]))
                });
            }
        }
        self.truths.facts.push(truth);
    }

    /// Jumps if no lane is set in `masks`.
    pub fn jump_if_empty(&mut self, masks: &Parts, label: Label) {
        let mut masks = masks.clone();
        while masks.len() > 2 {
            let or =
                |pair: &[Reg]| self.on_masks(opcodes::MASK_OR, Some(pair[0]), pair[pair.len() - 1]);
            masks = masks.chunks(2).map(or).collect();
        }
        let op = Op::JumpIfEmpty(opcodes::mask_test(self.geometry.part_lanes), label);
        self.code.effect(op, operands([masks[0], masks[masks.len() - 1]]));
    }
}

fn predicate(how: Comparison) -> u8 {
    match how {
        Comparison::Equal => opcodes::EQUAL,
        Comparison::Less => opcodes::LESS,
        Comparison::LessOrEqual => opcodes::LESS_OR_EQUAL,
    }
}
