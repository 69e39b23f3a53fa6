use fastrand::Rng;

use super::super::testing::{count, input, optimised, outcome, traced};
use crate::arithmetic::integer::{self, Overflow, wrapping};
use crate::ir::{self, Binary, Block, Comparison, Operation, Statement, Type, Value, Variable};

/// The first input, as an index below 100.
fn index() -> Value {
    let index = input(Type::U32, 0);
    ir::assume(index.lt(100));
    index.convert(Type::U64)
}

/// Reads an element of a slice of this length, as a twin does.
fn read(at: Value, len: u64) {
    ir::require(at.lt(len), "index out of bounds");
    ir::store(Value::u64(0), ir::load(Type::U32, at.lt(len).select(at, 0) * 4 + 4096));
}

fn checks(block: &Block) -> usize {
    count(block, |it| matches!(it, Statement::Set(ir::FAULT, code) if *code != Value::u32(0)))
}

/// Asserts that the check of `access` goes if the slice has `len` elements, and stays with one fewer.
#[track_caller]
fn assert_needs_exactly(len: u64, access: impl Fn(&dyn Fn(Value))) {
    let with = |len| optimised(|| access(&|at| read(at, len)));
    assert_eq!(checks(&with(len)), 0, "{:#?}", with(len));
    assert!((0..100).any(|i| outcome(&with(len - 1), &[i, i << 40 | i]).fault != 0));
}

#[test]
fn a_check_goes_exactly_when_it_cannot_fail() {
    let (add, sub) = (|a, b| wrapping(Binary::Add, a, b), |a, b| wrapping(Binary::Sub, a, b));
    let one = Value::u64(1);
    assert_needs_exactly(700, |read| {
        let row = index() * 7;
        ir::for_range(Value::u64(0), 7, 1, |k| read(add(row, k)));
    });
    assert_needs_exactly(99, |read| {
        let i = index();
        ir::if_then(i.differs(0), || read(sub(i, one)));
    });
    assert_needs_exactly(100, |read| read(add(index(), Value::u64(99)) % 100));
    assert_needs_exactly(11, |read| read(input(Type::U64, 1) % 11));
    assert_needs_exactly(50, |read| {
        read((index().convert(Type::I64) - 3).max(0).min(49).convert(Type::U64));
    });
    assert_needs_exactly(7, |read| {
        let i = index();
        read(sub(i, i / 7 * 7));
    });
    assert_needs_exactly(100, |read| {
        let i = index();
        ir::for_range(Value::u64(0), sub(Value::u64(100), i), 1, |k| read(add(i, k)));
    });
    assert_needs_exactly(9, |read| {
        ir::for_range(Value::constant(Type::I32, 2), 11, 1, |k| read((k - 2).convert(Type::U64)));
    });
}

#[test]
fn the_best_index_of_a_search_is_known_to_be_in_its_range() {
    assert_needs_exactly(100, |read| {
        let (best, wanted) = (Variable::new(Value::u64(0)), index());
        ir::for_range(Value::u64(0), 100, 1, |k| ir::if_then(k.equals(wanted), || best.set(k)));
        read(best.get());
    });
}

#[test]
fn small_indices_need_no_64_bit_arithmetic_but_for_their_addresses() {
    let block = optimised(|| {
        let i = index();
        ir::for_range(Value::u64(0), i, 1, |k| read((i * k + 5) / 3 % 1000, 500));
    });
    let is_wide = |it: &Statement| match it {
        Statement::Define(
            _,
            Operation::Binary(Binary::Div | Binary::Rem, x, _) | Operation::Compare(_, x, _),
        ) => x.ty.size() == 8,
        Statement::Set(variable, _) => variable.ty.size() == 8,
        _ => false,
    };
    assert_eq!((count(&block, is_wide), checks(&block) > 0), (0, true));
}

#[test]
fn memory_is_read_once_only_if_it_is_read_only() {
    for (read_only, loads) in [(true, 1), (false, 2)] {
        let block = optimised(|| {
            let word = |at: Value| ir::load_lanes(Type::U32, 1, at * 4, read_only)[0];
            ir::store(Value::u64(0), word(index() + 1 + 2) ^ word(Value::u64(3) + index()));
        });
        assert_eq!(count(&block, |it| matches!(it, Statement::Load { .. })), loads);
    }
}

#[test]
fn a_fault_in_any_iteration_of_an_unrolled_loop_is_kept_and_stops_the_stores() {
    let trace = || {
        ir::for_range(Value::u64(0), 40, 1, |k| {
            ir::break_if(ir::FAULT.get().differs(0));
            ir::require(k.differs(input(Type::U64, 0)), "a check");
            let word = ir::load(Type::U32, k * 4);
            ir::unless_faulted(|| ir::store(k * 4 + 1000, word));
        });
    };
    let (plain, fast) = (traced(trace), optimised(trace));
    (0..=40).for_each(|at| assert_eq!(outcome(&fast, &[at]), outcome(&plain, &[at])));
}

const TYPES: [Type; 4] = [Type::U64, Type::U32, Type::I32, Type::I64];

fn number(rng: &mut Rng) -> u64 {
    let near = [0, 0, 0, 0, 0, 0, 8, 1 << 31, 1 << 32, 1 << 63, u64::MAX << 31][rng.usize(..11)];
    u64::wrapping_add(near, rng.i64(-3..10) as u64)
}

/// Writes a random program about integers near the ends of their types.
struct Writer {
    rng: Rng,
    values: Vec<Value>,
    variables: Vec<Variable>,
}

impl Writer {
    fn value(&mut self, ty: Type) -> Value {
        let recent = self.values.len().saturating_sub(self.rng.usize(1..12));
        match self.rng.u8(..8) {
            0 | 1 => Value::constant(ty, number(&mut self.rng)),
            2 => self.variable().get().convert(ty),
            _ => self.values[self.rng.usize(recent..self.values.len())].convert(ty),
        }
    }

    fn variable(&mut self) -> Variable {
        self.variables[self.rng.usize(..self.variables.len())]
    }

    fn ty(&mut self) -> Type {
        TYPES[self.rng.usize(..4).min(self.rng.usize(..4))]
    }

    fn condition(&mut self) -> Value {
        let (ty, hows) =
            (self.ty(), [Comparison::Less, Comparison::LessOrEqual, Comparison::Equal]);
        let first = self.value(ty).compare(hows[self.rng.usize(..3)], self.value(ty));
        match self.rng.u8(..8) {
            0 => first & self.condition(),
            1 => first | self.condition(),
            2 => ir::if_else(first, || self.condition(), || Value::bool(false)),
            3 | 4 => !first,
            _ => first,
        }
    }

    fn block(&mut self, depth: u32) {
        let outside = self.values.len();
        (0..self.rng.u8(1..8)).for_each(|_| self.statement(depth));
        self.values.truncate(outside);
    }

    fn statement(&mut self, depth: u32) {
        use Binary::*;
        let ty = self.ty();
        let (a, b) = (self.value(ty), self.value(ty));
        let result = match self.rng.u8(..if depth < 3 { 17 } else { 13 }) {
            0..=6 => {
                let op = [Add, Add, Add, Sub, Sub, Mul, Div, Rem, Rem, And, Or, Xor, Shl, Shr]
                    [self.rng.usize(..14)];
                integer::binary(op, a, b, Overflow::Wraps)
            }
            7 => a.min(b),
            8 => a.max(b),
            9 => self.condition().select(a, b),
            10 => {
                let (variable, step) = (self.variable(), self.rng.i32(-2..3));
                return variable.set(variable.get() + step);
            }
            11 => {
                let variable = self.variable();
                return variable.set(a.convert(variable.ty));
            }
            12 => {
                let len = if self.rng.bool() { b.like(ty.bounds().1 - 2) } else { b };
                let is_inside = if self.rng.u8(..3) == 0 { a.lt(len) } else { Value::bool(true) };
                ir::require(is_inside, "index out of bounds");
                let at = is_inside.select(a, 0).convert(Type::U64);
                ir::load_lanes(Type::U32, 1, at * 4 + 1024, true)[0] % 5
            }
            13 | 14 => {
                let condition = self.condition();
                let sides = [(); 2].map(|()| ir::block(|| self.block(depth + 1)));
                let [then, otherwise] = sides;
                return ir::append_if(condition, then, otherwise);
            }
            _ => {
                let end = a.max(b).min(a.min(ty.bounds().1 - 9) + self.rng.u32(..10));
                return ir::for_range(a, end, 1, |k| {
                    ir::break_if(ir::FAULT.get().differs(0));
                    self.values.push(k);
                    if self.rng.u8(..4) == 0 {
                        ir::break_if(self.condition());
                    }
                    self.block(depth + 1);
                    self.values.pop();
                });
            }
        };
        self.values.push(result);
        if self.rng.bool() {
            let checksum = self.variables[0];
            checksum.set((checksum.get() * 31) ^ result.convert(Type::U64));
        }
    }
}

fn random_program(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let values: Vec<_> = (0..4).map(|at| input(TYPES[at as usize], at)).collect();
    ir::assume(values[1].lt(12));
    let mut variables = Vec::from(TYPES.map(|ty| Variable::new(Value::constant(ty, rng.u64(..4)))));
    variables.extend([Variable::unset(Type::U64), Variable::new(values[1].convert(Type::I64))]);
    let mut writer = Writer { rng, values, variables };
    (0..4).for_each(|_| writer.block(0));
    for (variable, at) in writer.variables.iter().zip(0..) {
        ir::unless_faulted(|| ir::store(Value::u64(8 * at + 1), variable.get()));
    }
}

#[test]
fn random_programs_keep_their_results() {
    let programs = std::env::var("WAKELINE_PROGRAM_COUNT").map_or(200, |it| it.parse().unwrap());
    let mut faults = 0;
    for seed in 0..programs {
        let [plain, fast] = [traced(|| random_program(seed)), optimised(|| random_program(seed))];
        let mut rng = Rng::with_seed(seed);
        for _ in 0..12 {
            let inputs = [number(&mut rng), rng.u64(..12), number(&mut rng), number(&mut rng)];
            let [expected, found] = [&plain, &fast].map(|it| outcome(it, &inputs));
            assert_eq!(found, expected, "program {seed} with {inputs:?}");
            faults += u64::from(expected.fault != 0);
        }
    }
    assert!((programs..6 * programs).contains(&faults), "{faults} runs had a fault");
}
