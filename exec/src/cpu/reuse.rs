//! Finds the kernels whose next row of indices reads the cache lines that this row has read, and that
//! read too many of them to keep. The answer changes only the order of the indices, so it may be rough.

use std::any::TypeId;
use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use wakeline_core::internal::lock;
use wakeline_kernel::ir::{self, Binary, Operation, Source, Statement, Type, Value, Variable};
use wakeline_kernel::param::{Description, Kind};
use wakeline_kernel::{Binding, Program};

use super::tuning::CACHE_LINE_BYTES;

/// How much an integer grows from one row of indices to the next, and from one column to the next.
/// `None` is a step that is not a constant, which counts as large.
type Steps = [Option<i64>; 2];

const CONSTANT: Steps = [Some(0); 2];

/// Whether the kernel gains from cache blocking. Its index has a rank above 1, and it has no team.
pub(super) fn spans_rows(program: &Program) -> bool {
    static KNOWN: Mutex<BTreeMap<TypeId, bool>> = Mutex::new(BTreeMap::new());
    let known = lock(&KNOWN).get(&program.id).copied();
    known.unwrap_or_else(|| {
        let answer = analyse(program);
        lock(&KNOWN).insert(program.id, answer);
        answer
    })
}

fn analyse(program: &Program) -> bool {
    let mut walk = Walk::default();
    let traced = ir::build_for_host(|| {
        let index = Vec::from_iter((0..program.rank).map(|_| unknown(Type::U64)));
        walk.values.insert(index[program.rank - 2], [Some(1), Some(0)]);
        walk.values.insert(index[program.rank - 1], [Some(0), Some(1)]);
        program.trace(&index, &Vec::from_iter(program.params().iter().map(binding)));
    });
    traced.is_ok_and(|shader| walk.finds_reuse(&shader.body, false))
}

fn unknown(ty: Type) -> Value {
    Variable::unset(ty).get()
}

/// An argument of which nothing is known, but that a view is row-major.
fn binding(param: &Description) -> Binding {
    if param.kind == Kind::Uniform {
        return Binding::Uniform(param.types.iter().copied().map(unknown).collect());
    }
    let stride = |axis| if axis + 1 == param.rank { Value::u64(1) } else { unknown(Type::U64) };
    Binding::View {
        address: unknown(Type::U64),
        extents: (0..param.rank).map(|_| unknown(Type::U64)).collect(),
        strides: (0..param.rank).map(stride).collect(),
        own: None,
        sums: None,
        colour_steps: None,
        margin: None,
        has_other_writers: false,
    }
}

#[derive(Default)]
struct Walk {
    values: HashMap<Value, Steps>,
    variables: HashMap<u32, Steps>,
}

impl Walk {
    fn finds_reuse(&mut self, block: &[Statement], is_in_loop: bool) -> bool {
        block.iter().any(|statement| match statement {
            Statement::Define(value, operation) => {
                let steps = self.of_operation(operation);
                self.values.entry(*value).or_insert(steps);
                false
            }
            Statement::Set(variable, value) => {
                self.variables.insert(variable.id, self.of(*value));
                false
            }
            Statement::Load { lanes, address, .. } => {
                let [down, along] = self.of(*address);
                let loaded = [down, along].map(|step| step.filter(|&it| it == 0));
                self.values.extend(lanes.iter().map(|&lane| (lane, loaded)));
                let is_near = |step: Option<i64>| {
                    step.is_some_and(|bytes| bytes.unsigned_abs() < CACHE_LINE_BYTES as u64)
                };
                // A transpose reads a line for each column, and a matrix product a column of lines.
                is_near(down) && (!is_near(along) || is_in_loop && along != Some(0))
            }
            Statement::If { then, otherwise, .. } => {
                self.finds_reuse(then, is_in_loop) || self.finds_reuse(otherwise, is_in_loop)
            }
            Statement::Loop(body) => self.finds_reuse(body, true),
            _ => false,
        })
    }

    fn of(&self, value: Value) -> Steps {
        self.values.get(&value).copied().unwrap_or(CONSTANT)
    }

    fn of_operation(&self, operation: &Operation) -> Steps {
        match *operation {
            Operation::Binary(op, a, b) => {
                [0, 1].map(|axis| step_of(op, (a, self.of(a)[axis]), (b, self.of(b)[axis])))
            }
            Operation::Convert(value) | Operation::Bitcast(value) | Operation::Opaque(value) => {
                self.of(value)
            }
            // The other side is usually what stands in for an index that is out of bounds.
            Operation::Select { then, otherwise, .. } => {
                if self.of(then) == CONSTANT {
                    self.of(otherwise)
                } else {
                    self.of(then)
                }
            }
            Operation::Get(variable) => {
                self.variables.get(&variable.id).copied().unwrap_or(CONSTANT)
            }
            _ => CONSTANT,
        }
    }
}

/// The step of `a op b`, from the step of each.
fn step_of(op: Binary, a: (Value, Option<i64>), b: (Value, Option<i64>)) -> Option<i64> {
    let constant = |value: Value| match value.source {
        Source::Constant(bits) => Some(bits as i64),
        Source::Computed(_) => None,
    };
    match (op, a.1?, b.1?) {
        (_, 0, 0) => Some(0),
        (Binary::Add, left, right) => left.checked_add(right),
        (Binary::Sub, left, right) => left.checked_sub(right),
        (Binary::Mul, step, 0) => step.checked_mul(constant(b.0)?),
        (Binary::Mul, 0, step) => step.checked_mul(constant(a.0)?),
        (Binary::Shl, step, 0) => step.checked_mul(2_i64.checked_pow(constant(b.0)? as u32)?),
        // The step is at most this, as in a periodic index or one that is halved.
        (Binary::Rem | Binary::And | Binary::Div | Binary::Shr, step, 0) => Some(step),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use wakeline_kernel::{Grid, kernel};

    use super::*;

    macro_rules! kernels {
        ($($name:ident($i:ident, $j:ident, $a:ident, $flat:ident, $n:ident) { $body:expr } => $gains:expr;)*) => {
            $(#[kernel]
            #[allow(unused_variables)]
            fn $name([$i, $j]: [usize; 2], out: &mut f32, $a: Grid<f32, 2>, $flat: &[f32], $n: usize) {
                *out = $body;
            })*

            #[test]
            fn only_kernels_that_read_across_rows_are_blocked() {
                $(assert_eq!(spans_rows(&Program::of::<$name>()), $gains, stringify!($name));)*
            }
        };
    }
    kernels! {
        transpose(i, j, a, flat, n) { a[[j, i]] } => true;
        flat_transpose(i, j, a, flat, n) { flat[j * n + i] } => true;
        rotation(i, j, a, flat, n) { flat[(n - 1 - j) * 1000 + i] } => true;
        product(i, j, a, flat, n) { (0..n).map(|k| a[[i, k]] * flat[k * n + j]).sum() } => true;
        stencil(i, j, a, flat, n) { a[[i + 1, j]] + flat[i * n + (j + 1) % n] } => false;
        outer_product(i, j, a, flat, n) { flat[i] * flat[j] + a[[n, j]] } => false;
        filter(i, j, a, flat, n) { (0..n).map(|k| flat[k] * a[[i, j + k]]).sum() } => false;
    }
}
