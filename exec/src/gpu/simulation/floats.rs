//! Runs one thread of a shader that computes with floats and touches no memory. It plays a device
//! with a fused multiply-add, which lavapipe is not.

use wakeline_kernel::ir::{Binary, BinaryFunction, Comparison, Instruction, Operation, Shader};
use wakeline_kernel::ir::{Source, Statement, Storage, Type, Unary, Value};

use super::integers;

pub struct Thread<'a> {
    shader: &'a Shader,
    /// The push constants, eight bytes apart.
    arguments: &'a [u64],
    /// Whether operations take subnormal `f32`s as zero.
    flushes: bool,
    values: Vec<u64>,
    variables: Vec<u64>,
}

impl<'a> Thread<'a> {
    pub fn run(shader: &'a Shader, arguments: &'a [u64], flushes: bool) -> Self {
        let (values, variables) =
            (vec![0; shader.values as usize], vec![0; shader.variables.len()]);
        let mut thread = Self { shader, arguments, flushes, values, variables };
        thread.breaks(&shader.body);
        thread
    }

    pub fn bits(&self, value: Value) -> u64 {
        match value.source {
            Source::Constant(bits) => bits,
            Source::Computed(number) => self.values[number as usize],
        }
    }

    /// Runs a block, and tells whether it leaves the loop around it.
    fn breaks(&mut self, block: &[Statement]) -> bool {
        block.iter().any(|statement| {
            match statement {
                Statement::Define(Value { ty, source: Source::Computed(number) }, operation) => {
                    self.values[*number as usize] = self.operation(*ty, operation);
                }
                Statement::Set(variable, value) => {
                    self.variables[variable.id as usize] = self.bits(*value)
                }
                Statement::If { condition, then, otherwise } => {
                    return self.breaks(if self.bits(*condition) == 1 { then } else { otherwise });
                }
                Statement::Loop(body) => while !self.breaks(body) {},
                Statement::Break => return true,
                other => unreachable!("{other:?} is not simulated"),
            }
            false
        })
    }

    fn flushed(&self, x: f32) -> f32 {
        if self.flushes && x.is_subnormal() { 0_f32.copysign(x) } else { x }
    }

    fn float(&self, value: Value) -> f64 {
        match value.ty {
            Type::F32 => self.flushed(f32::from_bits(self.bits(value) as u32)).into(),
            _ => f64::from_bits(self.bits(value)),
        }
    }

    /// An `f64` has so many more digits that an `f32` result is as if rounded once.
    fn rounded(&self, ty: Type, x: f64) -> u64 {
        if ty == Type::F32 { self.flushed(x as f32).to_bits().into() } else { x.to_bits() }
    }

    fn operation(&self, ty: Type, operation: &Operation) -> u64 {
        let bits = match *operation {
            Operation::Unary(op, x) if ty.is_float() => self.rounded(ty, unary(op, self.float(x))),
            Operation::Unary(op, x) => integers::unary(op, self.bits(x)),
            Operation::Binary(op, a, b) if ty.is_float() => {
                self.rounded(ty, binary(op, self.float(a), self.float(b)))
            }
            Operation::Binary(op, a, b) => integers::binary(op, ty, self.bits(a), self.bits(b)),
            Operation::FusedMultiplyAdd(operands) => {
                let [a, b, c] = operands.map(|it| self.float(it));
                let single = (a as f32).mul_add(b as f32, c as f32);
                self.rounded(ty, if ty == Type::F32 { single.into() } else { a.mul_add(b, c) })
            }
            Operation::Compare(how, a, b) if a.ty.is_float() => u64::from(match how {
                Comparison::Equal => self.float(a) == self.float(b),
                Comparison::Less => self.float(a) < self.float(b),
                Comparison::LessOrEqual => self.float(a) <= self.float(b),
            }),
            Operation::Compare(how, a, b) => {
                integers::compare(how, a.ty, self.bits(a), self.bits(b)).into()
            }
            Operation::Select { condition, then, otherwise } => {
                self.bits(if self.bits(condition) == 1 { then } else { otherwise })
            }
            Operation::Convert(x) => match (x.ty.is_float(), ty.is_float()) {
                (true, true) => self.rounded(ty, self.float(x)),
                (true, false) => self.float(x) as i128 as u64,
                (false, true) => self.rounded(ty, integers::number(x.ty, self.bits(x)) as f64),
                (false, false) => integers::number(x.ty, self.bits(x)) as u64,
            },
            Operation::Bitcast(x) | Operation::Opaque(x) => self.bits(x),
            Operation::Get(variable) => self.variables[variable.id as usize],
            Operation::Argument { offset } => self.arguments[offset as usize / 8],
            Operation::Element(array, index) => {
                match &self.shader.arrays[array.id as usize].storage {
                    Storage::Constant(table) => table[self.bits(index) as usize],
                    _ => unreachable!("only tables are simulated"),
                }
            }
            ref other => unreachable!("{other:?} is not simulated"),
        };
        if ty.is_float() { bits } else { integers::cut(ty, bits) }
    }
}

fn unary(op: Unary, x: f64) -> f64 {
    match op {
        Unary::Negate => -x,
        Unary::Floor => x.floor(),
        Unary::Sqrt => x.sqrt(),
        Unary::Instruction(Instruction::Abs) => x.abs(),
        Unary::Instruction(Instruction::Ceil) => x.ceil(),
        Unary::Instruction(Instruction::Trunc) => x.trunc(),
        Unary::Instruction(Instruction::RoundEven) => x.round_ties_even(),
        Unary::Instruction(Instruction::InverseSqrt) => x.sqrt().recip(),
        Unary::Instruction(Instruction::Exp2) => x.exp2(),
        Unary::Instruction(Instruction::Log2) => x.log2(),
        _ => unreachable!("{op:?} is not simulated"),
    }
}

fn binary(op: Binary, a: f64, b: f64) -> f64 {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Function(BinaryFunction::Min) => a.min(b),
        Binary::Function(BinaryFunction::Max) => a.max(b),
        _ => unreachable!("{op:?} is not simulated"),
    }
}
