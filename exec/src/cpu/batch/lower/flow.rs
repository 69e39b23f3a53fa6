//! Statements, branches and loops.
//!
//! If the lanes agree on a condition, the code jumps. Otherwise it runs both sides, each under a mask,
//! and then blends their variables. A loop that lanes leave at different times is *divergent*. It runs
//! until the last has left, and keeps each lane's variables from the moment when that lane left.
//! Inactive lanes compute nonsense, which nothing uses.

use std::ptr;

use wakeline_kernel::ir::{
    Binary, Feature, HostOperation, Operation, Statement, Type, Unary, Value,
};

use super::join::{Join, Shape};
use super::lanes::{Lanes, Parts};
use super::linear::Linear;
use super::liveness::{Changes, StatementId};
use super::operation::site_of_choice;
use super::truth::{Agreement, Truth};
use super::walk::Walk;
use crate::cpu::batch::frame::Exit;
use crate::cpu::batch::machine::*;
use crate::cpu::batch::routines;
use crate::cpu::batch::tuning::{MAX_MASKED_ITERATIONS, MAX_UNBRANCHED_WORK, MAX_UNSKIPPED_WORK};

pub(super) struct OpenLoop {
    pub id: StatementId,
    /// The lanes that are still in the loop. In a divergent one these registers change.
    mask: Option<Parts>,
    end: Label,
    exit: LoopExit,
    /// How many breaks so far take only some of those lanes.
    partial_breaks: usize,
}

enum LoopExit {
    Together(Join),
    /// Each variable that is read after the loop, with the values of the lanes that have left.
    Divergent(Vec<(u32, Parts)>),
}

/// The values of some variables.
type Snapshot = Vec<Option<Lanes>>;

impl<'a> Walk<'a> {
    /// Lowers the statements, and returns whether a lane can reach their end.
    pub fn block(&mut self, statements: &'a [Statement]) -> bool {
        for (at, statement) in statements.iter().enumerate() {
            let breaks = self.partial_breaks();
            if !self.statement(statement) {
                return false;
            }
            let Some(open) = self.loops.last().filter(|it| it.partial_breaks > breaks) else {
                continue;
            };
            let (Some(remaining), end, rest) = (open.mask.clone(), open.end, &statements[at + 1..])
            else {
                continue;
            };
            if self.mask.as_ref() == Some(&remaining) {
                self.jump_if_empty(&remaining, end);
            } else if !rest.is_empty() {
                let mask = self.mask.clone();
                let mask = self.both_masks(remaining, mask.as_ref());
                return self.under_mask(mask, rest);
            }
        }
        true
    }

    fn partial_breaks(&self) -> usize {
        self.loops.last().map_or(0, |it| it.partial_breaks)
    }

    fn statement(&mut self, statement: &'a Statement) -> bool {
        match statement {
            &Statement::Define(value, ref operation) => {
                let lanes = self.operation(value, operation);
                self.define(value, lanes);
            }
            &Statement::Set(variable, value) => {
                self.variables[variable.id as usize] = Some(self.get(value))
            }
            &Statement::SetElement { array, index, value } => self.set_element(array, index, value),
            Statement::Load { lanes, address, read_only } if lanes.len() == 1 => {
                let address = self.get(*address);
                let loaded = self.load(lanes[0].ty, &address, *read_only);
                self.loaded.entry(address).or_insert_with(|| loaded.clone());
                self.define(lanes[0], loaded);
            }
            Statement::Store { lanes, address } if lanes.len() == 1 => {
                let (address, value) = (self.get(*address), self.get(lanes[0]));
                self.store(lanes[0].ty, &address, &value);
            }
            Statement::IfSupported { feature: Feature::FusedMultiplyAdd, then, .. } => {
                return self.block(then);
            }
            Statement::If { condition, then, otherwise } => {
                return self.branch(statement, *condition, [then, otherwise]);
            }
            Statement::Loop(body) => return self.repeat(statement, body),
            Statement::Assume(_) => {}
            Statement::Break => {
                self.leave_loop();
                return false;
            }
            _ => self.is_unsupported = true,
        }
        true
    }

    /// Runs `statements` in the lanes of `mask`, and skips them if there are none.
    fn under_mask(&mut self, mask: Parts, statements: &'a [Statement]) -> bool {
        let skip = harmless_work(statements, true).is_none_or(|it| it > MAX_UNSKIPPED_WORK);
        let end = skip.then(|| self.code.label());
        if let Some(end) = end {
            self.jump_if_empty(&mask, end);
            self.code.open(false);
        }
        let (outer, facts) = (self.mask.replace(mask), self.truths.facts.len());
        let continues = self.block(statements);
        self.mask = outer;
        self.truths.facts.truncate(facts);
        if let Some(end) = end {
            self.code.close();
            self.code.control(Op::Label(end));
        }
        continues
    }

    fn snapshot(&self, variables: &[u32]) -> Snapshot {
        variables.iter().map(|&id| self.variables[id as usize].clone()).collect()
    }

    fn restore(&mut self, variables: &[u32], snapshot: Snapshot) {
        variables.iter().zip(snapshot).for_each(|(&id, old)| self.variables[id as usize] = old);
    }

    fn branch(
        &mut self,
        statement: &'a Statement,
        condition: Value,
        arms: [&'a [Statement]; 2],
    ) -> bool {
        let truth = self.get(condition).truth();
        if let Some(holds) = self.decided(truth) {
            return self.block(arms[usize::from(!holds)]);
        }
        let (changes, truths) = (self.liveness.changes(statement), [truth, self.not(truth)]);
        let is_agreed = self.agreement(truth) != Agreement::None;
        let most = if is_agreed { MAX_UNBRANCHED_WORK } else { MAX_UNSKIPPED_WORK };
        let continues =
            if arms.iter().all(|it| harmless_work(it, false).is_some_and(|work| work <= most)) {
                let ends = self.each_arm(changes, truths, |this, arm| this.block(arms[arm]));
                self.merge(changes, truth, ends, condition)
            } else if is_agreed {
                self.jump_between(statement, truths, arms)
            } else {
                let (outer, mut chosen) = (self.mask.clone(), truth);
                let ends = self.each_arm(changes, truths, |this, arm| {
                    let mask = this.masks(truths[arm], outer.as_ref());
                    if arm == 0 {
                        chosen = this.truth_of_masks(mask.clone());
                    }
                    this.under_mask(mask, arms[arm])
                });
                self.merge(changes, chosen, ends, condition)
            };
        if let [true, false] | [false, true] = continues {
            self.assume(truths[usize::from(continues[1])]);
        }
        continues.contains(&true)
    }

    /// Lowers each arm from the same start, and returns the variables at the end of those that
    /// continue.
    fn each_arm(
        &mut self,
        changes: &Changes,
        truths: [Truth; 2],
        mut lower: impl FnMut(&mut Self, usize) -> bool,
    ) -> [Option<Snapshot>; 2] {
        let (start, facts) = (self.snapshot(&changes.assigned), self.truths.facts.len());
        [0, 1].map(|arm| {
            self.assume(truths[arm]);
            let end = lower(self, arm).then(|| self.snapshot(&changes.live_after));
            self.truths.facts.truncate(facts);
            self.restore(&changes.assigned, start.clone());
            end
        })
    }

    /// Gives each lane the variables of the arm that it took.
    fn merge(
        &mut self,
        changes: &Changes,
        truth: Truth,
        ends: [Option<Snapshot>; 2],
        condition: Value,
    ) -> [bool; 2] {
        let continues = ends.each_ref().map(Option::is_some);
        match ends {
            [Some(then), Some(otherwise)] => {
                for (&id, sides) in changes.live_after.iter().zip(then.into_iter().zip(otherwise)) {
                    let ty = self.shader.variables[id as usize];
                    let sides =
                        [sides.0, sides.1].map(|it| it.unwrap_or_else(|| self.constant(ty, 0)));
                    self.variables[id as usize] =
                        Some(self.select(truth, ty, sides, site_of_choice(condition)));
                }
            }
            [Some(only), None] | [None, Some(only)] => self.restore(&changes.live_after, only),
            [None, None] => {}
        }
        continues
    }

    fn jump_between(
        &mut self,
        statement: &'a Statement,
        truths: [Truth; 2],
        arms: [&'a [Statement]; 2],
    ) -> [bool; 2] {
        let (changes, [second, end]) =
            (self.liveness.changes(statement), [(); 2].map(|()| self.code.label()));
        // Every operand is computed ahead of the first jump, so that both arms can reuse it.
        let tests = self.tests(truths[0]);
        let tests = Vec::from_iter(
            tests.iter().map(|(how, sides)| (*how, sides.each_ref().map(|it| self.scalar(it)))),
        );
        for (relation, sides) in tests {
            self.code.effect(Op::JumpIf(relation.opposite(), second), operands(sides));
        }
        let has_one_end = arms.iter().any(|it| matches!(it.last(), Some(Statement::Break)));
        let mut join =
            Join::new((statement, false), if has_one_end { &[] } else { &changes.live_after });
        let ends = self.each_arm(changes, truths, |this, arm| {
            this.code.open(false);
            let continues = this.block(arms[arm]);
            if continues {
                this.arrive(&mut join);
            }
            this.code.close();
            if arm == 0 {
                this.code.control(Op::Jump(end));
                this.code.control(Op::Label(second));
            }
            continues
        });
        self.code.control(Op::Label(end));
        let continues = ends.each_ref().map(Option::is_some);
        if let Some(any) = ends.into_iter().flatten().next() {
            self.restore(&changes.live_after, any);
        }
        self.resume(&join);
        continues
    }

    fn repeat(&mut self, statement: &'a Statement, body: &'a [Statement]) -> bool {
        let (id, changes) = (ptr::from_ref(statement), self.liveness.changes(statement));
        let (start, outer_mask) = (self.snapshot(&changes.assigned), self.mask.clone());
        let (mut head, [top, end]) =
            (Join::new((id, true), &changes.carried), [(); 2].map(|()| self.code.label()));
        self.arrive(&mut head);
        let exit = match self.findings.divergent.contains(&id) {
            true => self.prepare_to_diverge(&changes.live_after),
            false => LoopExit::Together(Join::new((id, false), &changes.live_after)),
        };
        // An earlier lane may be waiting to fault, and the native function would then never get here.
        let fuel = self.mask.is_some().then(|| {
            let full = operands([self.code.immediate(MAX_MASKED_ITERATIONS)]);
            self.code.fresh(Op::Move, Class::Scalar, full)
        });

        let facts = self.truths.facts.len();
        self.code.open(true);
        self.code.control(Op::Label(top));
        self.resume(&head);
        fuel.inspect(|&it| self.code.settle(it));
        self.loops.push(OpenLoop { id, mask: self.mask.clone(), end, exit, partial_breaks: 0 });
        if self.block(body) {
            self.arrive(&mut head);
            if let Some(fuel) = fuel {
                let left = self.scalar(&Linear::from(fuel).minus(&1.into()));
                self.guard(Relation::NOT_EQUAL, [&left.into(), &0.into()], Exit::Native);
                self.code.assign(fuel, left);
            }
            self.code.control(Op::Jump(top));
        }
        let open = self.loops.pop().expect("this loop is open");
        self.code.close();
        self.code.control(Op::Label(end));
        self.truths.facts.truncate(facts);
        self.mask = outer_mask;
        self.restore(&changes.assigned, start);

        match open.exit {
            LoopExit::Together(join) => self.resume(&join),
            LoopExit::Divergent(results) => {
                for (id, parts) in results {
                    parts.iter().for_each(|&it| self.code.settle(it));
                    let ty = self.shader.variables[id as usize];
                    self.variables[id as usize] =
                        Some(self.in_registers(&parts, ty, Shape::Varying));
                }
            }
        }
        true
    }

    /// Gives a divergent loop its own mask, and registers for the variables that it leaves behind.
    fn prepare_to_diverge(&mut self, variables: &[u32]) -> LoopExit {
        let changing = |this: &mut Self, op, class, operands| {
            let reg = this.code.fresh(op, class, operands);
            this.code.unsettle(reg);
            reg
        };
        let all = self.known_truth(true);
        let entering = self.mask.clone().unwrap_or_else(|| self.masks(all, None));
        self.mask = Some(self.each(entering.len(), |this, at| {
            changing(this, Op::Move, Class::Mask, operands([entering[at]]))
        }));
        let declare = |&id: &u32| {
            let ty = self.shader.variables[id as usize];
            let class = if ty == Type::Bool { Class::Mask } else { Class::Vector };
            (
                id,
                self.each(self.registers_for(ty), |this, _| {
                    changing(this, Op::Declare, class, [None; 4])
                }),
            )
        };
        LoopExit::Divergent(variables.iter().map(declare).collect())
    }

    fn leave_loop(&mut self) {
        let mut open = self.loops.pop().expect("a break is in a loop");
        let takes_all = self.mask == open.mask;
        match (&mut open.exit, self.mask.clone(), &open.mask) {
            (LoopExit::Divergent(results), Some(leaving), Some(remaining)) => {
                for (id, kept) in results {
                    let (lanes, ty) = (self.variable(*id), self.shader.variables[*id as usize]);
                    let blended = match lanes {
                        Lanes::Truth(truth) => {
                            let set = self.masks(truth, Some(&leaving));
                            self.each(kept.len(), |this, at| {
                                let others = this.on_masks(
                                    opcodes::MASK_AND_NOT,
                                    Some(leaving[at]),
                                    kept[at],
                                );
                                this.on_masks(opcodes::MASK_OR, Some(others), set[at])
                            })
                        }
                        _ => self.blend(&leaving, ty, &lanes, &Lanes::Vector(kept.clone())),
                    };
                    self.assign(kept, &blended);
                }
                if !takes_all {
                    let staying = self.each(leaving.len(), |this, at| {
                        this.on_masks(opcodes::MASK_AND_NOT, Some(leaving[at]), remaining[at])
                    });
                    self.assign(remaining, &staying);
                    open.partial_breaks += 1;
                }
            }
            (LoopExit::Together(join), ..) if takes_all => self.arrive(join),
            _ => {
                self.findings.divergent.insert(open.id);
                self.is_stale = true;
            }
        }
        if takes_all {
            self.code.control(Op::Jump(open.end));
        }
        self.loops.push(open);
    }
}

/// About how many instructions the statements take, if they can run when no lane is active.
fn harmless_work(statements: &[Statement], may_break: bool) -> Option<usize> {
    let work = |statement: &Statement| match statement {
        Statement::Define(value, operation) => match *operation {
            Operation::Get(_) | Operation::Opaque(_) | Operation::Bitcast(_) => Some(0),
            Operation::Binary(Binary::Div, ..) | Operation::Unary(Unary::Sqrt, _) => {
                value.ty.is_float().then_some(MAX_UNSKIPPED_WORK / 2)
            }
            Operation::Binary(Binary::Rem, ..) | Operation::Element(..) => None,
            Operation::Host(HostOperation::Require | HostOperation::Commit, _) => None,
            _ => Some(if routines::is_called_for(operation) { MAX_UNSKIPPED_WORK + 1 } else { 1 }),
        },
        Statement::Set(..) => Some(0),
        Statement::Break => may_break.then_some(1),
        Statement::If { then, otherwise, .. } => {
            Some(1 + harmless_work(then, false)? + harmless_work(otherwise, false)?)
        }
        _ => None,
    };
    statements.iter().map(work).sum()
}
