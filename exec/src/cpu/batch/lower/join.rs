//! Points that all lanes reach by one of several jumps. Each jump first moves the variables to the
//! registers that the point has for them.

use smallvec::smallvec;
use wakeline_kernel::ir::Type;

use super::lanes::{Lanes, Parts};
use super::liveness::StatementId;
use super::truth::Agreement;
use super::walk::Walk;
use crate::cpu::batch::machine::*;

/// A statement, and whether the point is at its start rather than its end.
pub(super) type JoinKey = (StatementId, bool);

/// What is known of a variable on every path to a point.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Uniform,
    /// With the stride, if that is a constant.
    Affine(Option<i64>),
    Varying,
}

impl Shape {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Affine(_), Self::Affine(_)) => Self::Affine(None),
            _ => Self::Varying,
        }
    }
}

pub(super) struct Join {
    key: JoinKey,
    /// Each variable, with its shape and registers once a jump has arrived.
    variables: Vec<(u32, Option<(Shape, Parts)>)>,
}

impl Join {
    pub fn new(key: JoinKey, variables: &[u32]) -> Self {
        Self { key, variables: variables.iter().map(|&id| (id, None)).collect() }
    }
}

impl Walk<'_> {
    fn shape(&self, lanes: &Lanes) -> Shape {
        match lanes {
            _ if lanes.is_uniform() => Shape::Uniform,
            Lanes::Integer { stride, .. } => Shape::Affine(stride.known()),
            &Lanes::Truth(truth) if self.agreement(truth) != Agreement::None => Shape::Uniform,
            _ => Shape::Varying,
        }
    }

    /// The registers of a value in a shape that it fits.
    pub fn registers(&mut self, lanes: &Lanes, ty: Type, shape: Shape) -> Parts {
        match (lanes, shape) {
            (&Lanes::Truth(truth), Shape::Varying) => self.masks(truth, None),
            (_, Shape::Varying) => self.vector(lanes, ty),
            (&Lanes::Truth(truth), _) => {
                let flag = self.flag(truth);
                smallvec![self.scalar(&flag)]
            }
            (&Lanes::Splat(reg), _) => smallvec![reg],
            (Lanes::Integer { base, stride }, Shape::Affine(None)) => {
                smallvec![self.scalar(base), self.scalar(stride)]
            }
            (Lanes::Integer { base, .. }, _) => smallvec![self.scalar(base)],
            (Lanes::Vector(_), _) => unreachable!("a vector fits no other shape"),
        }
    }

    /// The reverse of [`Self::registers`].
    pub fn in_registers(&mut self, parts: &Parts, ty: Type, shape: Shape) -> Lanes {
        match shape {
            Shape::Varying if ty == Type::Bool => Lanes::Truth(self.truth_of_masks(parts.clone())),
            Shape::Varying => Lanes::Vector(parts.clone()),
            Shape::Uniform if ty == Type::Bool => {
                Lanes::Truth(self.truth_of_scalar(parts[0].into()))
            }
            Shape::Uniform if ty.is_float() => Lanes::Splat(parts[0]),
            Shape::Uniform => Lanes::uniform(parts[0].into()),
            Shape::Affine(stride) => Lanes::Integer {
                base: parts[0].into(),
                stride: stride.map_or_else(|| parts[1].into(), Into::into),
            },
        }
    }

    /// Moves the variables to the point's registers, ahead of a jump there.
    pub fn arrive(&mut self, join: &mut Join) {
        let mut moves = Vec::new();
        for (id, place) in &mut join.variables {
            let (lanes, ty) = (self.variable(*id), self.shader.variables[*id as usize]);
            let own = self.shape(&lanes);
            let shape = self.findings.shapes.entry((join.key, *id)).or_insert(own);
            *shape = shape.or(own);
            let shape = *shape;
            let from = self.registers(&lanes, ty, shape);
            self.is_stale |= place.take_if(|(old, _)| *old != shape).is_some();
            let like = |&reg: &Reg| self.code.register(self.code.class(reg));
            let (_, to) = place.get_or_insert_with(|| (shape, from.iter().map(like).collect()));
            moves.push((to.clone(), from, shape));
        }
        // A register that one move writes and another reads is copied first.
        let written = Vec::from_iter(moves.iter().flat_map(|it| it.0.clone()));
        for (to, from, _) in &mut moves {
            for (to, from) in to.iter().zip(from) {
                if to != from && written.contains(from) {
                    *from = self.code.fresh(Op::Move, self.code.class(*from), operands([*from]));
                }
            }
        }
        for (to, from, shape) in moves {
            match shape {
                Shape::Varying => self.assign(&to, &from),
                _ => to.iter().zip(from).for_each(|(&to, from)| self.code.assign(to, from)),
            }
        }
    }

    pub fn assign(&mut self, to: &Parts, from: &Parts) {
        self.each(to.len(), |this, at| this.code.assign(to[at], from[at]))
    }

    /// Continues at the point.
    pub fn resume(&mut self, join: &Join) {
        for (id, place) in &join.variables {
            let Some((shape, parts)) = place else { continue };
            parts.iter().for_each(|&it| self.code.settle(it));
            let lanes = self.in_registers(parts, self.shader.variables[*id as usize], *shape);
            self.variables[*id as usize] = Some(lanes);
        }
    }
}
