//! Operations on floats, and calls of [routines](crate::cpu::batch::routines).

use wakeline_kernel::ir::{Binary, BinaryFunction, Operand, Precision, Type, UnaryFunction, Value};

use super::lanes::{Lanes, Parts, lane_bytes};
use super::walk::{Walk, number};
use crate::cpu::batch::frame::STAGED_BYTES;
use crate::cpu::batch::machine::*;
use crate::cpu::batch::routines::{self, Routine};

impl Walk<'_> {
    /// The lanes of `result`, which is `a op b`.
    pub fn float(&mut self, result: Value, op: Binary, operands: [Value; 2]) -> Lanes {
        let (ty, [a, b]) = (result.ty, operands.map(|it| self.get(it)));
        let is_fast = self.shader.precision_of(result) == Precision::Fast;
        if is_fast && let Some(lanes) = self.fast(result, op, operands, [&a, &b]) {
            return lanes;
        }
        let routine = match op {
            Binary::Function(BinaryFunction::Min) => return self.extreme(false, ty, &a, &b),
            Binary::Function(BinaryFunction::Max) => return self.extreme(true, ty, &a, &b),
            Binary::Function(function) => routines::binary(function, ty, is_fast),
            Binary::Rem => routines::remainder(ty),
            _ => return self.zip(opcodes::binary(op, ty), ty, &a, &b),
        };
        let [lanes, _] = self.call(routine, ty, &[&a, &b]);
        lanes
    }

    /// A cheaper form of an operation in `fast_math` code, if it has one.
    fn fast(
        &mut self,
        result: Value,
        op: Binary,
        operands: [Value; 2],
        [a, b]: [&Lanes; 2],
    ) -> Option<Lanes> {
        let ty = result.ty;
        let factors = |value: Value| {
            value.known_bits().is_none().then(|| self.products.get(&number(value)).cloned())?
        };
        match (op, operands.map(factors)) {
            (Binary::Mul, _) => {
                self.products.insert(number(result), [a.clone(), b.clone()]);
                None
            }
            (Binary::Add | Binary::Sub, [_, Some([x, y])]) => {
                let x = if op == Binary::Sub { self.negate(ty, &x) } else { x };
                Some(self.multiply_add(ty, [&x, &y, a]))
            }
            (Binary::Add | Binary::Sub, [Some([x, y]), _]) => {
                let term = if op == Binary::Sub { self.negate(ty, b) } else { b.clone() };
                Some(self.multiply_add(ty, [&x, &y, &term]))
            }
            (Binary::Div, _) if b.is_uniform() => {
                let one = self.get(result.like(1));
                let reciprocal = self.zip(opcodes::binary(Binary::Div, ty), ty, &one, b);
                Some(self.zip(opcodes::binary(Binary::Mul, ty), ty, a, &reciprocal))
            }
            _ => None,
        }
    }

    pub fn multiply_add(&mut self, ty: Type, sources: [&Lanes; 3]) -> Lanes {
        let op = Op::MultiplyAdd { is_wide: ty == Type::F64, length: self.length(ty) };
        let [a, b, c] = sources.map(|it| self.vector(it, ty));
        let apply = |this: &mut Self, at: usize| {
            this.code.pure(op, Class::Vector, operands([a[at], b[at], c[at]]))
        };
        let parts = self.each(a.len(), apply);
        self.result(parts, ty, &sources)
    }

    pub fn negate(&mut self, ty: Type, x: &Lanes) -> Lanes {
        let sign = self.constant(ty, 1 << (ty.bits() - 1));
        self.zip(opcodes::binary(Binary::Xor, ty), ty, x, &sign)
    }

    /// `a` if it is less, or greater, or if `b` is NaN, and otherwise `b`. That is how native kernels
    /// choose between zeros of different signs too.
    fn extreme(&mut self, is_max: bool, ty: Type, a: &Lanes, b: &Lanes) -> Lanes {
        let plain = self.zip(opcodes::extreme(is_max, ty), ty, a, b);
        let is_number = |bits: u64| match ty {
            Type::F32 => !f32::from_bits(bits as u32).is_nan(),
            _ => !f64::from_bits(bits).is_nan(),
        };
        if matches!(*b, Lanes::Splat(reg) if self.code.known_bits(reg).is_some_and(is_number)) {
            return plain;
        }
        let is_nan = self.compare_lanes(opcodes::UNORDERED, ty, &[b.clone(), b.clone()], None);
        let parts = self.blend(&is_nan, ty, a, &plain);
        self.result(parts, ty, &[a, b])
    }

    pub fn function(&mut self, result: Value, function: UnaryFunction, operand: Value) -> Lanes {
        use UnaryFunction::*;
        let (ty, x) = (operand.ty, self.get(operand));
        let is_fast = self.shader.precision_of(result) == Precision::Fast;
        let (routine, result) = match function {
            Abs => {
                let magnitude = self.constant(ty, (1 << (ty.bits() - 1)) - 1);
                return self.zip(opcodes::binary(Binary::And, ty), ty, &x, &magnitude);
            }
            RoundTiesEven => return self.map(opcodes::round(opcodes::TO_EVEN, ty), ty, &x),
            Floor => return self.map(opcodes::round(opcodes::DOWN, ty), ty, &x),
            Ceil => return self.map(opcodes::round(opcodes::UP, ty), ty, &x),
            Trunc => return self.map(opcodes::round(opcodes::TO_ZERO, ty), ty, &x),
            Round => return self.round(ty, &x),
            Sin | Cos if self.traced.angles.contains(&operand) => {
                (routines::sin_cos(ty, is_fast), usize::from(function == Cos))
            }
            _ => (routines::unary(function, ty, is_fast), 0),
        };
        self.call(routine, ty, &[&x])[result].clone()
    }

    /// Adding the float just below one half takes every tie away from zero, and nothing else too far.
    fn round(&mut self, ty: Type, x: &Lanes) -> Lanes {
        let half = if ty == Type::F32 { 0.5_f32.to_bits().into() } else { 0.5_f64.to_bits() };
        let [sign_bit, below_half] =
            [1 << (ty.bits() - 1), half - 1].map(|it| self.constant(ty, it));
        let mut apply = |op, a: &Lanes, b: &Lanes| self.zip(opcodes::binary(op, ty), ty, a, b);
        let sign = apply(Binary::And, x, &sign_bit);
        let step = apply(Binary::Or, &sign, &below_half);
        let moved = apply(Binary::Add, x, &step);
        self.map(opcodes::round(opcodes::TO_ZERO, ty), ty, &moved)
    }

    /// The first and the second result of a routine. Those of uniform operands are uniform.
    pub fn call(&mut self, routine: Routine, ty: Type, sources: &[&Lanes]) -> [Lanes; 2] {
        let is_uniform = sources.iter().all(|it| it.is_uniform());
        let count = if is_uniform { 1 } else { self.registers_for(ty) };
        let staged: Parts =
            sources.iter().flat_map(|it| self.vector(it, ty).into_iter().take(count)).collect();
        let mask = self.mask.clone().filter(|_| !is_uniform);
        let key = (routine as usize, staged.clone(), mask.clone());
        let known = self.calls.get(&key).filter(|results| self.code.has(results[0][0])).cloned();
        let results = known.unwrap_or_else(|| {
            // What an inactive lane holds could send the routine down a slow path.
            let harmless = self.get(1.typed(ty));
            let staged = mask.map_or(staged, |mask| {
                sources.iter().flat_map(|it| self.blend(&mask, ty, it, &harmless)).collect()
            });
            let results = self.run_routine(routine, ty, &staged, is_uniform);
            self.calls.insert(key, results.clone());
            results
        });
        results.map(|parts| self.result(parts, ty, sources))
    }

    fn run_routine(
        &mut self,
        routine: Routine,
        ty: Type,
        staged: &[Reg],
        is_uniform: bool,
    ) -> [Parts; 2] {
        let (count, lanes) =
            if is_uniform { (1, 1) } else { (self.registers_for(ty), self.geometry.lanes()) };
        let (staging, bytes, length) = (
            self.staging[lane_bytes(ty) / 8],
            self.lanes_per_register(ty) * lane_bytes(ty),
            self.length(ty),
        );
        let offset = |slot: usize, at: usize| {
            (staging + slot as u32 * STAGED_BYTES) as i32 + (at * bytes) as i32
        };
        let loops = self.code.leave_loops(staged);
        for (slot, parts) in staged.chunks(count).enumerate() {
            self.each::<_, ()>(count, |this, at| {
                let op = Op::StoreLanes(opcodes::store(ty), length, offset(slot, at));
                this.code.effect(op, operands([Reg::FRAME, parts[at]]));
            });
        }
        let first = self.scalar(&self.in_frame(staging));
        let lanes = self.code.immediate(lanes as i64);
        self.code.effect(Op::Call(routine as usize), operands([first, lanes]));
        let load = if is_uniform { opcodes::load_to_all(ty) } else { opcodes::load(ty) };
        let results = [0, 1].map(|slot| {
            self.each(count, |this, at| {
                let op = Op::LoadLanes(load, length, offset(slot, at));
                this.code.fresh(op, Class::Vector, operands([Reg::FRAME]))
            })
        });
        self.code.return_to(loops);
        results
    }
}
