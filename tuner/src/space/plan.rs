//! Arranges restrictions for a walk that fixes one parameter after another.
//!
//! Level `n` of the walk is where the first `n` parameters are fixed. Each restriction is tested,
//! and each of its subexpressions is computed, at the first level at which all its parameters are
//! fixed. So a failed test cuts off all candidates below it, and the inner levels do only the
//! arithmetic that depends on them.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::parameter::{Parameter, Point};
use crate::limits::{MAX_SAMPLING_STEPS, UNIFORM_DRAWS};
use crate::python::{self, Exception, Frame, Node};
use crate::{Result, Value};

/// The tests and computations that become possible when one more parameter is fixed.
#[derive(Default)]
pub struct Level {
    /// A test, and the index of the restriction that it is part of.
    pub tests: Vec<(Node, usize)>,
    /// The parameters that the tests name.
    pub inputs: BTreeSet<usize>,
    /// The subexpressions that deeper levels need, each with the slot that stores its value.
    parts: Vec<(usize, Node)>,
}

pub struct Plan {
    restrictions: Vec<String>,
    pub levels: Vec<Level>,
    /// The level at which each slot is filled. The parameters come first.
    slot_levels: Vec<usize>,
}

impl Plan {
    pub fn new(
        parameters: &[Parameter],
        restrictions: &[String],
        constants: &[(String, Value)],
    ) -> Result<Self> {
        let names: Vec<_> = parameters.iter().map(|parameter| &*parameter.name).collect();
        let mut plan = Self {
            restrictions: restrictions.to_vec(),
            levels: (0..=names.len()).map(|_| Level::default()).collect(),
            slot_levels: (1..=names.len()).collect(),
        };
        for (index, text) in restrictions.iter().enumerate() {
            plan.add(python::compile(text, &names, constants)?, index, 0);
        }
        Ok(plan)
    }

    /// Adds a test at level `earliest` or deeper, and returns its level. The two sides of `and`
    /// become two tests. The right side may rely on the left, so it is never tested earlier.
    fn add(&mut self, mut test: Node, restriction: usize, earliest: usize) -> usize {
        if let Node::And(pair) = test {
            let [left, right] = *pair;
            let level = self.add(left, restriction, earliest);
            return self.add(right, restriction, level);
        }
        let level = self.level(&mut test).max(earliest);
        collect_slots(&mut test, &mut self.levels[level].inputs);
        self.hoist(&mut test, level);
        self.levels[level].tests.push((test, restriction));
        level
    }

    fn level(&self, node: &mut Node) -> usize {
        match node {
            Node::Slot(slot) => self.slot_levels[*slot],
            _ => node.children().iter_mut().map(|child| self.level(child)).max().unwrap_or(0),
        }
    }

    /// Moves the subexpressions of `node` that are known before `level` into slots.
    fn hoist(&mut self, node: &mut Node, level: usize) {
        if node.children().is_empty() {
            return;
        }
        let own_level = self.level(node);
        if !matches!(node, Node::Comprehension(..)) {
            node.children().iter_mut().for_each(|child| self.hoist(child, own_level));
        }
        if own_level < level {
            let slot = self.slot_levels.len();
            self.slot_levels.push(own_level);
            self.levels[own_level].parts.push((slot, std::mem::replace(node, Node::Slot(slot))));
        }
    }

    pub fn accepts(&self, parameters: &[Parameter], row: &[usize]) -> Result<bool> {
        let mut walk = self.walk(parameters);
        let mut valid = walk.enter(0)?;
        for (parameter, &index) in row.iter().enumerate() {
            valid = valid && walk.fix(parameter, index)?;
        }
        Ok(valid)
    }

    /// A random valid point, unless none is found within the limit. The first draws give up at the
    /// first value that fails, which keeps them uniform. Later draws try the other values.
    pub fn sample(&self, parameters: &[Parameter], random: &mut Rng) -> Result<Option<Point>> {
        let mut walk = self.walk(parameters);
        walk.enter(0)?;
        let (mut draws, mut steps) = (0, 0);
        'draw: while steps < MAX_SAMPLING_STEPS {
            draws += 1;
            let mut point = 0;
            'fix: for (parameter, param) in parameters.iter().enumerate() {
                let count = param.values.len();
                let start = random.usize(..count);
                let tries = if draws <= UNIFORM_DRAWS { 1 } else { count };
                for index in (start..count).chain(0..start).take(tries) {
                    steps += 1;
                    if walk.fix(parameter, index)? {
                        point += param.stride * index as Point;
                        continue 'fix;
                    }
                }
                continue 'draw;
            }
            return Ok(Some(point));
        }
        Ok(None)
    }

    pub fn walk<'a>(&'a self, parameters: &'a [Parameter]) -> Walk<'a> {
        let frame = Frame::new(vec![Err(Exception::Undefined); self.slot_levels.len()]);
        Walk { plan: self, parameters, frame }
    }
}

fn collect_slots(node: &mut Node, slots: &mut BTreeSet<usize>) {
    match node {
        Node::Slot(slot) => _ = slots.insert(*slot),
        _ => node.children().iter_mut().for_each(|child| collect_slots(child, slots)),
    }
}

/// The state of one walk: the values of the parameters that are fixed so far.
pub struct Walk<'a> {
    plan: &'a Plan,
    pub parameters: &'a [Parameter],
    frame: Frame,
}

impl Walk<'_> {
    /// Gives a parameter its value, and says whether the restrictions can still hold.
    #[inline(always)]
    fn fix(&mut self, parameter: usize, index: usize) -> Result<bool> {
        self.set(parameter, index);
        self.enter(parameter + 1)
    }

    /// Runs the tests of a level and, if they pass, computes its subexpressions.
    pub fn enter(&mut self, level: usize) -> Result<bool> {
        let passes = self.passes(level)?;
        if passes {
            self.compute_parts(level);
        }
        Ok(passes)
    }

    #[inline(always)]
    pub fn set(&mut self, parameter: usize, index: usize) {
        self.frame.store(parameter, &self.parameters[parameter].values[index]);
    }

    #[inline(always)]
    pub fn passes(&mut self, level: usize) -> Result<bool> {
        for (test, restriction) in &self.plan.levels[level].tests {
            match self.frame.holds(test) {
                Ok(true) => {}
                Ok(false) | Err(Exception::Undefined) => return Ok(false),
                Err(exception) => return Err(self.error(*restriction, level, exception)),
            }
        }
        Ok(true)
    }

    #[inline(always)]
    pub fn compute_parts(&mut self, level: usize) {
        for (slot, formula) in &self.plan.levels[level].parts {
            self.frame.compute(*slot, formula);
        }
    }

    #[cold]
    fn error(&self, restriction: usize, level: usize, exception: Exception) -> crate::Error {
        let fixed = self.parameters[..level].iter().zip(self.frame.slots.iter().flatten());
        let fixed: crate::Config =
            fixed.map(|(param, value)| (param.name.clone(), value.clone())).collect();
        python::error(&self.plan.restrictions[restriction], format!("{exception}, at `{fixed}`"))
    }
}
