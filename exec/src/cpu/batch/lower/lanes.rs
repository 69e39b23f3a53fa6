//! What a value is in each lane of a batch, and how it gets into vector registers.

use smallvec::SmallVec;
use wakeline_kernel::ir::{Binary, Type};

use super::linear::Linear;
use super::truth::Truth;
use super::walk::Walk;
use crate::cpu::batch::machine::*;

/// The registers that hold a value or a mask, in the order of the lanes. A part has one, or two if it
/// has 16 lanes of 64 bits.
pub(super) type Parts = SmallVec<[Reg; 8]>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Lanes {
    /// An integer that is `base + lane * stride`. It is *uniform* if the stride is zero, and
    /// otherwise *affine*, which only an integer of 32 or 64 bits can be.
    Integer {
        base: Linear,
        stride: Linear,
    },
    /// A uniform float, which fills this vector.
    Splat(Reg),
    /// Any numbers. An integer of fewer than 32 bits is extended to 32.
    Vector(Parts),
    Truth(Truth),
}

impl Lanes {
    pub fn uniform(base: Linear) -> Self {
        Self::Integer { base, stride: 0.into() }
    }

    pub fn integer(number: i64) -> Self {
        Self::uniform(number.into())
    }

    /// The base and the stride of an integer that has them.
    pub fn line(&self) -> Option<(&Linear, &Linear)> {
        if let Self::Integer { base, stride } = self { Some((base, stride)) } else { None }
    }

    pub fn as_uniform(&self) -> Option<&Linear> {
        self.line().filter(|(_, stride)| stride.known() == Some(0)).map(|(base, _)| base)
    }

    /// Whether it is a number that all lanes share.
    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Splat(_)) || self.as_uniform().is_some()
    }

    pub fn is_affine(&self) -> bool {
        self.line().is_some() && !self.is_uniform()
    }

    pub fn truth(&self) -> Truth {
        let &Self::Truth(truth) = self else { unreachable!("{self:?} is no `bool`") };
        truth
    }
}

/// The bytes that a lane of this type takes in a register.
pub(super) fn lane_bytes(ty: Type) -> usize {
    ty.in_words().size() as usize
}

impl Walk<'_> {
    pub fn constant(&mut self, ty: Type, bits: u64) -> Lanes {
        match ty {
            Type::Bool => Lanes::Truth(self.known_truth(bits != 0)),
            _ if ty.is_float() => Lanes::Splat(self.constant_vector(ty, |_| bits)),
            _ => Lanes::integer(bits as i64),
        }
    }

    /// The number, if it is a constant integer.
    pub fn known_integer(&mut self, lanes: &Lanes, ty: Type) -> Option<i64> {
        let number = lanes.as_uniform()?.known()?;
        self.exact(&number.into(), ty).known()
    }

    /// A vector with these bits in each lane.
    pub fn constant_vector(&mut self, ty: Type, bits: impl Fn(u64) -> u64) -> Reg {
        let (size, mut bytes) = (lane_bytes(ty), Vec::with_capacity(VECTOR_BYTES as usize));
        for lane in 0..VECTOR_BYTES as usize / size {
            bytes.extend(&bits(lane as u64).to_le_bytes()[..size]);
        }
        let offset = self.code.constant_bytes(bytes);
        self.code.at_home(Home::Constants(offset))
    }

    pub fn lanes_per_register(&self, ty: Type) -> usize {
        self.geometry.part_lanes.min(VECTOR_BYTES as usize / lane_bytes(ty))
    }

    pub fn registers_for(&self, ty: Type) -> usize {
        match ty {
            Type::Bool => self.geometry.parts,
            _ => self.geometry.lanes() / self.lanes_per_register(ty),
        }
    }

    pub fn length(&self, ty: Type) -> Length {
        let is_whole = self.lanes_per_register(ty) * lane_bytes(ty) == VECTOR_BYTES as usize;
        if is_whole { Length::Bits512 } else { Length::Bits256 }
    }

    /// Calls `compute` with the position of each of `count` registers that make up a value.
    pub fn each<T, All: FromIterator<T>>(
        &mut self,
        count: usize,
        mut compute: impl FnMut(&mut Self, usize) -> T,
    ) -> All {
        let compute = |at| {
            self.code.part = Some((at * self.geometry.parts / count) as u8);
            compute(self, at)
        };
        let all = (0..count).map(compute).collect();
        self.code.part = None;
        all
    }

    /// One instruction on whole vectors.
    pub fn on_vectors(&mut self, opcode: Opcode, length: Length, a: Option<Reg>, b: Reg) -> Reg {
        self.code.pure(Op::Vector(opcode, length), Class::Vector, [a, Some(b), None, None])
    }

    /// A vector with this integer in every lane.
    pub fn broadcast(&mut self, number: &Linear, ty: Type) -> Reg {
        let number = if ty.is_subword() { self.exact(number, ty) } else { number.clone() };
        if let Some(number) = number.known() {
            return self.constant_vector(ty, |_| number as u64);
        }
        let (op, operands) =
            (Op::Broadcast { is_wide: ty.size() == 8 }, operands([self.scalar(&number)]));
        self.code.pure(op, Class::Vector, operands)
    }

    /// A vector whose lanes hold `stride` times their numbers, which start at `first`.
    pub fn multiples(&mut self, stride: &Linear, ty: Type, first: usize) -> Reg {
        let factor = stride.known().unwrap_or(1) as u64;
        let steps = self.constant_vector(ty, |lane| factor.wrapping_mul(first as u64 + lane));
        if stride.known().is_some() {
            return steps;
        }
        let stride = self.broadcast(stride, ty);
        self.on_vectors(opcodes::binary(Binary::Mul, ty), self.length(ty), Some(stride), steps)
    }

    /// The registers of a number, whatever its shape.
    pub fn vector(&mut self, lanes: &Lanes, ty: Type) -> Parts {
        let count = self.registers_for(ty);
        match lanes {
            Lanes::Vector(parts) => parts.clone(),
            &Lanes::Splat(reg) => Parts::from_elem(reg, count),
            Lanes::Integer { base, .. } if lanes.is_uniform() => {
                Parts::from_elem(self.broadcast(base, ty), count)
            }
            Lanes::Integer { base, stride } => {
                let (base, add) = (self.broadcast(base, ty), opcodes::binary(Binary::Add, ty));
                self.each(count, |this, at| {
                    let steps = this.multiples(stride, ty, at * this.lanes_per_register(ty));
                    this.on_vectors(add, this.length(ty), Some(base), steps)
                })
            }
            Lanes::Truth(_) => unreachable!("a `bool` is no number"),
        }
    }

    /// The value in these registers, which were computed from `sources`. It is uniform if those are.
    pub fn result(&mut self, parts: Parts, ty: Type, sources: &[&Lanes]) -> Lanes {
        match sources.iter().all(|it| it.is_uniform()) {
            false => Lanes::Vector(parts),
            true if ty.is_float() => Lanes::Splat(parts[0]),
            true => Lanes::uniform(
                self.code.pure(Op::LowBits, Class::Scalar, operands([parts[0]])).into(),
            ),
        }
    }

    /// Applies an instruction with one operand to all lanes.
    pub fn map(&mut self, opcode: Opcode, ty: Type, x: &Lanes) -> Lanes {
        let (parts, length) = (self.vector(x, ty), self.length(ty));
        let parts =
            self.each(parts.len(), |this, at| this.on_vectors(opcode, length, None, parts[at]));
        self.result(parts, ty, &[x])
    }

    /// Applies an instruction with two operands to all lanes.
    pub fn zip(&mut self, opcode: Opcode, ty: Type, a: &Lanes, b: &Lanes) -> Lanes {
        let (left, right, length) = (self.vector(a, ty), self.vector(b, ty), self.length(ty));
        let parts = self.each(left.len(), |this, at| {
            this.on_vectors(opcode, length, Some(left[at]), right[at])
        });
        self.result(parts, ty, &[a, b])
    }

    /// The bits of `masks` that belong to the register at position `at` of a value.
    pub fn mask_at(&mut self, masks: &Parts, ty: Type, at: usize) -> Reg {
        match self.registers_for(ty) / masks.len() {
            2 if at % 2 == 1 => self.on_masks(opcodes::MASK_HIGH_HALF, None, masks[at / 2]),
            per_part => masks[at / per_part],
        }
    }

    pub fn on_masks(&mut self, opcode: Opcode, a: Option<Reg>, b: Reg) -> Reg {
        self.code.pure(Op::Mask(opcode), Class::Mask, [a, Some(b), None, None])
    }
}
