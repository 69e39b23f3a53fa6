//! The instruction for each operation and type.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op, Scope, Word};
use wakeline_kernel::ir::{
    Binary, BinaryFunction, Comparison, Instruction, Operation, Precision, Type, Unary, Value,
};

use super::module::Module;

/// The one of three instructions that suits a type.
pub(super) fn by_type(ty: Type, float: Op, signed: Op, unsigned: Op) -> Op {
    match ty {
        _ if ty.is_float() => float,
        _ if ty.is_signed() => signed,
        _ => unsigned,
    }
}

impl Module<'_> {
    pub fn operation(&mut self, result: Value, operation: &Operation) -> Word {
        let ty = result.ty();
        self.is_fast = self.shader.precision_of(result) == Precision::Fast;
        match *operation {
            Operation::Unary(op, x) => {
                let result = self.unary(op, x);
                self.wrap(ty, result)
            }
            Operation::Binary(op, a, b) => {
                let result = self.binary(op, a, b);
                self.wrap(ty, result)
            }
            Operation::Convert(x) | Operation::Bitcast(x)
                if ty.is_subword() || x.ty().is_subword() =>
            {
                let is_same = x.ty().in_words() == ty.in_words();
                let word = if is_same { self.id(x) } else { self.apply(Op::Bitcast, ty, &[x]) };
                self.wrap(ty, word)
            }
            Operation::Compare(how, a, b) => self.apply(comparison(how, a.ty()), ty, &[a, b]),
            Operation::Select { then, otherwise, .. } if then == otherwise => self.id(then),
            Operation::Select { condition, then, otherwise } => {
                self.apply(Op::Select, ty, &[condition, then, otherwise])
            }
            Operation::FusedMultiplyAdd(operands) => {
                let result = self.extended(Glsl::Fma, &operands);
                self.as_written(ty, result)
            }
            Operation::Convert(x) => self.convert(x, ty),
            Operation::Bitcast(x) => self.apply(Op::Bitcast, ty, &[x]),
            Operation::Opaque(x) => self.opaque(x),
            Operation::Host(..) => unreachable!("the shader was built for the GPU"),
            Operation::Shuffle { value, lane } => {
                self.capabilities.insert(Capability::GroupNonUniformShuffle);
                let scope = Value::u32(Scope::Subgroup as u32);
                self.apply(Op::GroupNonUniformShuffle, ty, &[scope, value, lane])
            }
            Operation::SubgroupAny(condition) => {
                self.capabilities.insert(Capability::GroupNonUniformVote);
                self.apply(
                    Op::GroupNonUniformAny,
                    ty,
                    &[Value::u32(Scope::Subgroup as u32), condition],
                )
            }
            Operation::AddToElement { array, index, value } => {
                let pointer = self.element(array, index);
                self.atomic_at(Op::AtomicIAdd, ty, pointer, Scope::Workgroup, &[value])
            }
            Operation::Ballot { condition, word } => {
                self.capabilities.insert(Capability::GroupNonUniformBallot);
                let operands = [self.word(Scope::Subgroup as u32), self.id(condition)];
                let words = self.lanes_type(Type::U32, 4);
                let ballot = self.produce(Op::GroupNonUniformBallot, words, &operands, &[]);
                let word = self.id(word);
                self.compute(Op::VectorExtractDynamic, ty, &[ballot, word])
            }
            Operation::Get(variable) => {
                let pointer = self.variable(variable);
                self.compute(Op::Load, ty, &[pointer])
            }
            Operation::Element(array, index) => {
                self.table_entry(array, index).unwrap_or_else(|| {
                    let pointer = self.element(array, index);
                    self.compute(Op::Load, ty, &[pointer])
                })
            }
            Operation::Argument { offset } => self.argument(ty, offset),
            Operation::Builtin(builtin, axis) => self.builtin(builtin, axis),
            Operation::AtomicLoad { address } => self.atomic(Op::AtomicLoad, ty, address, &[]),
            Operation::Atomic { op, address, value } => self.update(op, address, value),
            Operation::CompareExchange { address, expected, new } => {
                self.atomic(Op::AtomicCompareExchange, ty, address, &[Value::u32(0), new, expected])
            }
        }
    }

    /// Cuts a word to the bits of a subword number, and extends its sign.
    pub fn wrap(&mut self, ty: Type, word: Word) -> Word {
        if !ty.is_subword() || ty == Type::Bool {
            return word;
        }
        let op = if ty.is_signed() { Op::BitFieldSExtract } else { Op::BitFieldUExtract };
        let operands = [word, self.word(0), self.word(ty.bits())];
        self.compute(op, ty, &operands)
    }

    fn apply(&mut self, op: Op, ty: Type, operands: &[Value]) -> Word {
        let ids: Vec<_> = operands.iter().map(|&operand| self.id(operand)).collect();
        self.compute(op, ty, &ids)
    }

    fn extended(&mut self, op: Glsl, operands: &[Value]) -> Word {
        let type_id = self.scalar_type(operands[0].ty());
        let mut rest = vec![Operand::LiteralExtInstInteger(op as u32)];
        rest.extend(operands.iter().map(|&operand| Operand::IdRef(self.id(operand))));
        self.produce(Op::ExtInst, type_id, &[self.extended], &rest)
    }

    /// Forbids the driver to fuse or regroup a float operation, as Rust forbids its compiler.
    /// `fast_math` allows both.
    fn as_written(&mut self, ty: Type, result: Word) -> Word {
        if ty.is_float() && !self.is_fast {
            self.builder.decorate(result, Decoration::NoContraction, []);
        }
        result
    }

    fn unary(&mut self, op: Unary, x: Value) -> Word {
        let op = match op {
            Unary::Negate => by_type(x.ty(), Op::FNegate, Op::SNegate, Op::SNegate),
            Unary::Not if x.ty() == Type::Bool => Op::LogicalNot,
            Unary::Not => Op::Not,
            Unary::CountOnes => Op::BitCount,
            Unary::ReverseBits => Op::BitReverse,
            Unary::HighestBit => return self.extended(Glsl::FindUMsb, &[x]),
            Unary::Floor => return self.extended(Glsl::Floor, &[x]),
            Unary::Function(_) => unreachable!("functions have been written out"),
            Unary::Instruction(instruction) => {
                let op = match instruction {
                    Instruction::Abs => Glsl::FAbs,
                    Instruction::Ceil => Glsl::Ceil,
                    Instruction::Trunc => Glsl::Trunc,
                    Instruction::RoundEven => Glsl::RoundEven,
                    Instruction::InverseSqrt => Glsl::InverseSqrt,
                    Instruction::Exp2 => Glsl::Exp2,
                    Instruction::Log2 => Glsl::Log2,
                    Instruction::Sin => Glsl::Sin,
                    Instruction::Cos => Glsl::Cos,
                };
                return self.extended(op, &[x]);
            }
            Unary::Sqrt => {
                let root = self.extended(Glsl::Sqrt, &[x]);
                return self.as_written(x.ty(), root);
            }
        };
        // A negation is exact however it is fused, and is then free.
        self.apply(op, x.ty(), &[x])
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Word {
        let ty = a.ty();
        let op = match (op, ty) {
            (Binary::Add, _) => by_type(ty, Op::FAdd, Op::IAdd, Op::IAdd),
            (Binary::Sub, _) => by_type(ty, Op::FSub, Op::ISub, Op::ISub),
            (Binary::Mul, _) => by_type(ty, Op::FMul, Op::IMul, Op::IMul),
            (Binary::Div, _) => by_type(ty, Op::FDiv, Op::SDiv, Op::UDiv),
            (Binary::Rem, _) if ty.is_signed() => return self.signed_remainder(a, b),
            (Binary::Rem, Type::F32 | Type::F64) => Op::FRem,
            (Binary::Rem, _) => Op::UMod,
            (Binary::And, Type::Bool) => Op::LogicalAnd,
            (Binary::Or, Type::Bool) => Op::LogicalOr,
            (Binary::Xor, Type::Bool) => Op::LogicalNotEqual,
            (Binary::And, _) => Op::BitwiseAnd,
            (Binary::Or, _) => Op::BitwiseOr,
            (Binary::Xor, _) => Op::BitwiseXor,
            (Binary::Shl, _) => Op::ShiftLeftLogical,
            (Binary::Shr, _) if ty.is_signed() => Op::ShiftRightArithmetic,
            (Binary::Shr, _) => Op::ShiftRightLogical,
            (Binary::Function(BinaryFunction::Min), _) => {
                return self.extended(Glsl::NMin, &[a, b]);
            }
            (Binary::Function(BinaryFunction::Max), _) => {
                return self.extended(Glsl::NMax, &[a, b]);
            }
            (Binary::Function(_), _) => unreachable!("functions have been written out"),
        };
        let operands = [a, b].map(|operand| self.operand(operand));
        let result = self.compute(op, ty, &operands);
        self.as_written(ty, result)
    }

    /// The id of an operand. If it may be a float zero, it is hidden from a driver that would fold
    /// `x * 0.0` or `x + 0.0`.
    fn operand(&mut self, x: Value) -> Word {
        let may_be_zero = x.known_bits().is_none_or(|known| known << (65 - x.ty().bits()) == 0);
        let is_at_risk = self.features.rewrites_floats && x.ty().is_float() && may_be_zero;
        if is_at_risk && !self.is_fast { self.opaque(x) } else { self.id(x) }
    }

    /// Hides `x` from the driver's optimiser, by an exclusive or with a zero that is known only at
    /// run time.
    fn opaque(&mut self, x: Value) -> Word {
        let (id, ty, bits) = (self.id(x), x.ty().in_words(), x.ty().in_words().unsigned());
        let operands = [
            if ty == bits { id } else { self.compute(Op::Bitcast, bits, &[id]) },
            self.hidden_zero(bits),
        ];
        let same = self.compute(Op::BitwiseXor, bits, &operands);
        if ty == bits { same } else { self.compute(Op::Bitcast, ty, &[same]) }
    }

    /// Vulkan leaves `OpSRem` undefined for negative operands.
    fn signed_remainder(&mut self, a: Value, b: Value) -> Word {
        let (ty, a, b) = (a.ty(), self.id(a), self.id(b));
        let quotient = self.compute(Op::SDiv, ty, &[a, b]);
        let multiple = self.compute(Op::IMul, ty, &[quotient, b]);
        self.compute(Op::ISub, ty, &[a, multiple])
    }

    fn convert(&mut self, x: Value, to: Type) -> Word {
        let from = x.ty();
        if (from, to) == (Type::F32, Type::F64) && self.features.rewrites_floats {
            // Otherwise the driver could see that the value was an `f64` before, and skip the
            // rounding.
            let hidden = self.opaque(x);
            return self.compute(Op::FConvert, to, &[hidden]);
        }
        let op = if from.is_float() {
            by_type(to, Op::FConvert, Op::ConvertFToS, Op::ConvertFToU)
        } else if to.is_float() {
            if from.is_signed() { Op::ConvertSToF } else { Op::ConvertUToF }
        } else if from.size() == to.size() {
            Op::Bitcast
        } else if from.is_signed() {
            Op::SConvert
        } else if to.is_signed() {
            // `OpUConvert` cannot give a signed type.
            let resized = self.apply(Op::UConvert, to.unsigned(), &[x]);
            return self.compute(Op::Bitcast, to, &[resized]);
        } else {
            Op::UConvert
        };
        self.apply(op, to, &[x])
    }
}

fn comparison(how: Comparison, ty: Type) -> Op {
    match how {
        Comparison::Equal => by_type(ty, Op::FOrdEqual, Op::IEqual, Op::IEqual),
        Comparison::Less => by_type(ty, Op::FOrdLessThan, Op::SLessThan, Op::ULessThan),
        Comparison::LessOrEqual => {
            by_type(ty, Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual)
        }
    }
}
