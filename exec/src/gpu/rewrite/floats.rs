//! Chooses what replaces each float operation, by its precision. It remembers the results that later
//! operations can share.

use std::collections::HashMap;
use std::slice;

use wakeline_kernel::arithmetic::float;
use wakeline_kernel::ir::{self, Binary, Instruction, Operation, Precision, Statement};
use wakeline_kernel::ir::{Unary, UnaryFunction, Value};

use super::refined::Divisor;
use super::{exact, functions};
use crate::gpu::limits::Features;

/// The code that stands in for an operation has been recorded, and gives this value.
pub enum Replacement {
    /// That code suits the device.
    Final(Value),
    /// Its own operations must be adapted in turn.
    Draft(Value),
}

/// The results that later operations can share.
#[derive(Default)]
pub struct Floats {
    /// An angle and a precision, with the sine and the cosine.
    circles: Vec<(Value, Precision, [Value; 2])>,
    /// For each divisor and precision, about how many quotients each of its values is used for.
    uses: HashMap<(Value, Precision), u32>,
    divisors: HashMap<Value, Divisor>,
    /// What `fast_math` code multiplies by in place of each divisor.
    reciprocals: HashMap<Value, Value>,
}

impl Floats {
    pub fn of(block: &[Statement]) -> Self {
        let mut floats = Self::default();
        floats.count_uses(block, 0, &mut HashMap::new());
        floats
    }

    /// `depths` has the number of loops around the definition of each float.
    fn count_uses(&mut self, block: &[Statement], depth: u32, depths: &mut HashMap<Value, u32>) {
        for statement in block {
            match statement {
                Statement::Define(result, Operation::Binary(Binary::Div, _, b))
                    if b.ty().is_float() =>
                {
                    let is_invariant = depths.get(b).is_some_and(|&defined| defined < depth);
                    let uses = self.uses.entry((*b, ir::precision_of(*result))).or_default();
                    *uses += 1 + u32::from(is_invariant);
                }
                Statement::If { then, otherwise, .. }
                | Statement::IfSupported { then, otherwise, .. } => {
                    self.count_uses(then, depth, depths);
                    self.count_uses(otherwise, depth, depths);
                }
                Statement::Loop(body) => self.count_uses(body, depth + 1, depths),
                _ => {}
            }
            depths.extend(results(statement).map(|result| (result, depth)));
        }
    }

    /// Rewrites a block that may not run, so that what it computes is of no use after it.
    pub fn in_block(&mut self, rewrite: impl FnOnce(&mut Self)) {
        let outer = self.circles.clone();
        rewrite(self);
        self.circles.retain(|circle| outer.contains(circle));
    }

    /// Follows a definition that has been rewritten. If it gives a divisor that quotients share, this
    /// records their common part, since a driver leaves a division in its loop.
    pub fn follow(&mut self, statement: &Statement, features: &Features) {
        for b in results(statement) {
            // An unrolled loop defines its values again.
            self.circles.retain(|&(angle, ..)| angle != b);
            let uses = |precision| self.uses.get(&(b, precision)).copied().unwrap_or(0);
            if uses(Precision::Exact) > 1 {
                self.divisors.extend(exact::divisor(b, features).map(|it| (b, it)));
            }
            self.reciprocals.remove(&b);
            let reciprocal = match *statement {
                _ if uses(Precision::Fast) == 0 => continue,
                Statement::Define(_, Operation::Unary(Unary::Sqrt, square)) => {
                    square.unary(Unary::Instruction(Instruction::InverseSqrt))
                }
                _ if uses(Precision::Fast) > 1 => b.like(1) / b,
                _ => continue,
            };
            self.reciprocals.insert(b, reciprocal);
        }
    }

    /// Records the code for the operation that defines `value`, unless the device can take it as it is.
    pub fn replace(
        &mut self,
        value: Value,
        operation: &Operation,
        features: &Features,
    ) -> Option<Replacement> {
        use Replacement::{Draft, Final};
        let precision = ir::precision_of(value);
        ir::with_precision(precision, || match (operation, precision) {
            (&Operation::Unary(Unary::Function(function), x), _) => Some(Draft(match function {
                UnaryFunction::Sin => self.sin_cos(x, precision, features)[0],
                UnaryFunction::Cos => self.sin_cos(x, precision, features)[1],
                _ => functions::unary(function, x, features),
            })),
            (&Operation::Binary(Binary::Function(function), a, b), _) => {
                functions::binary(function, a, b, features).map(Draft)
            }
            (&Operation::Binary(Binary::Div, a, b), Precision::Exact) if a.ty().is_float() => {
                Some(Final(exact::divide(a, b, self.divisors.get(&b).copied(), features)))
            }
            (_, Precision::Exact) => exact::substitute(value.ty(), operation, features).map(Final),
            (&Operation::Binary(Binary::Div, a, b), Precision::Fast) => {
                let known = float::known(b).map(|known| b.like(1.0 / known));
                known.or(self.reciprocals.get(&b).copied()).map(|reciprocal| Final(a * reciprocal))
            }
            _ => None,
        })
    }

    fn sin_cos(&mut self, angle: Value, precision: Precision, features: &Features) -> [Value; 2] {
        if let Some((.., both)) = self.circles.iter().find(|it| (it.0, it.1) == (angle, precision))
        {
            return *both;
        }
        let both = functions::sin_cos(angle, features);
        self.circles.push((angle, precision, both));
        both
    }
}

pub fn defines_floats(statement: &Statement) -> bool {
    results(statement).next().is_some()
}

/// The floats that a statement itself defines.
fn results(statement: &Statement) -> impl Iterator<Item = Value> {
    let results = match statement {
        Statement::Define(result, _) => slice::from_ref(result),
        Statement::Load { lanes, .. } => lanes,
        _ => &[],
    };
    results.iter().copied().filter(|result| result.ty().is_float())
}
