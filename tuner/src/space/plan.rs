//! Restrictions, arranged for a walk that fixes one parameter after another.
//!
//! Each restriction is tested, and each part of one is computed, at the first level at which all
//! its parameters are fixed. So a failure cuts off everything below it, and the inner levels do
//! only the arithmetic that depends on them. Which values pass a level depends only on the
//! parameters that its tests name, so the answer is remembered for each combination of those.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{Parameter, Point};
use crate::python::{self, Fault, Frame, Node};
use crate::{Result, Value};

/// Draws of a whole candidate, which are uniform, before `sample` turns to descents.
const UNIFORM_DRAWS: usize = 200;
const SAMPLING_STEPS: usize = 1_000_000;
/// How many answers each level remembers.
const REMEMBERED: usize = 256;

/// The work that fixing a parameter makes possible.
#[derive(Default)]
struct Level {
    /// A test, and the index of the restriction that it is part of.
    tests: Vec<(Node, usize)>,
    /// The parameters that the tests name.
    inputs: BTreeSet<usize>,
    /// A slot to fill for deeper levels, and its formula.
    parts: Vec<(usize, Node)>,
}

pub struct Plan {
    restrictions: Vec<String>,
    /// Level `n` is reached once `n` parameters are fixed.
    levels: Vec<Level>,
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

    /// Returns the level of the test. The right side of `and` may rely on the left, so it is
    /// never tested earlier.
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

    /// Moves the parts of `node` that are known before `level` into slots.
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

    /// The first valid points in order, and whether they are all there are.
    pub fn list(
        &self,
        parameters: &[Parameter],
        max_points: usize,
        max_steps: u64,
    ) -> Result<(Vec<Point>, bool)> {
        let last_tested =
            self.levels.iter().rposition(|level| !level.tests.is_empty()).unwrap_or(0);
        let free = parameters[last_tested..].iter().map(|of| of.values.len() as Point).product();
        let mut listing = Listing {
            walk: self.walk(parameters),
            last_tested,
            free,
            points: Vec::new(),
            max_points,
            steps_left: max_steps,
            row: vec![0; parameters.len()],
            memories: (0..last_tested)
                .map(|parameter| self.memory(parameters, parameter))
                .collect(),
        };
        let complete = !listing.walk.enter(0)? || listing.descend(0, 0)?;
        Ok((listing.points, complete))
    }

    fn memory(&self, parameters: &[Parameter], parameter: usize) -> Memory {
        let earlier = self.levels[parameter + 1].inputs.range(..parameter);
        let inputs =
            earlier.map(|&input| (input, parameters[input].values.len() as Point)).collect();
        Memory { inputs, answers: vec![(None, Vec::new()); REMEMBERED] }
    }

    pub fn accepts(&self, parameters: &[Parameter], row: &[usize]) -> Result<bool> {
        let mut walk = self.walk(parameters);
        let mut valid = walk.enter(0)?;
        for (parameter, &index) in row.iter().enumerate() {
            valid = valid && walk.fix(parameter, index)?;
        }
        Ok(valid)
    }

    pub fn sample(&self, parameters: &[Parameter], random: &mut Rng) -> Result<Option<Point>> {
        let mut walk = self.walk(parameters);
        walk.enter(0)?;
        let (mut draws, mut steps) = (0, 0);
        'draw: while steps < SAMPLING_STEPS {
            draws += 1;
            let mut point = 0;
            'fix: for (parameter, of) in parameters.iter().enumerate() {
                let count = of.values.len();
                let start = random.usize(..count);
                let tries = if draws <= UNIFORM_DRAWS { 1 } else { count };
                for index in (start..count).chain(0..start).take(tries) {
                    steps += 1;
                    if walk.fix(parameter, index)? {
                        point += of.stride * index as Point;
                        continue 'fix;
                    }
                }
                continue 'draw;
            }
            return Ok(Some(point));
        }
        Ok(None)
    }

    fn walk<'a>(&'a self, parameters: &'a [Parameter]) -> Walk<'a> {
        let frame = Frame::new(vec![Err(Fault::Undefined); self.slot_levels.len()]);
        Walk { plan: self, parameters, frame }
    }
}

fn collect_slots(node: &mut Node, slots: &mut BTreeSet<usize>) {
    match node {
        Node::Slot(slot) => _ = slots.insert(*slot),
        _ => node.children().iter_mut().for_each(|child| collect_slots(child, slots)),
    }
}

struct Walk<'a> {
    plan: &'a Plan,
    parameters: &'a [Parameter],
    frame: Frame,
}

impl Walk<'_> {
    /// Gives a parameter its value, and says whether the restrictions can still hold.
    #[inline(always)]
    fn fix(&mut self, parameter: usize, index: usize) -> Result<bool> {
        self.set(parameter, index);
        self.enter(parameter + 1)
    }

    fn enter(&mut self, level: usize) -> Result<bool> {
        let passes = self.passes(level)?;
        if passes {
            self.compute_parts(level);
        }
        Ok(passes)
    }

    #[inline(always)]
    fn set(&mut self, parameter: usize, index: usize) {
        self.frame.store(parameter, &self.parameters[parameter].values[index]);
    }

    #[inline(always)]
    fn passes(&mut self, level: usize) -> Result<bool> {
        for (test, restriction) in &self.plan.levels[level].tests {
            match self.frame.holds(test) {
                Ok(true) => {}
                Ok(false) | Err(Fault::Undefined) => return Ok(false),
                Err(fault) => return Err(self.error(*restriction, level, fault)),
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn compute_parts(&mut self, level: usize) {
        for (slot, formula) in &self.plan.levels[level].parts {
            self.frame.compute(*slot, formula);
        }
    }

    #[cold]
    fn error(&self, restriction: usize, level: usize, fault: Fault) -> crate::Error {
        let fixed = self.parameters[..level].iter().zip(self.frame.slots.iter().flatten());
        let fixed: crate::Config =
            fixed.map(|(of, value)| (of.name.clone(), value.clone())).collect();
        python::error(&self.plan.restrictions[restriction], format!("{fault}, at `{fixed}`"))
    }
}

/// The values of one parameter that passed, for recent combinations of the earlier ones.
struct Memory {
    /// Each earlier parameter that matters, and how many values it has.
    inputs: Vec<(usize, Point)>,
    answers: Vec<(Option<Point>, Vec<usize>)>,
}

struct Listing<'a> {
    walk: Walk<'a>,
    last_tested: usize,
    /// How many candidates lie below each one that passes the last test.
    free: Point,
    points: Vec<Point>,
    max_points: usize,
    steps_left: u64,
    row: Vec<usize>,
    memories: Vec<Memory>,
}

impl Listing<'_> {
    /// Lists what lies below `base`, and returns false if a limit stops it.
    fn descend(&mut self, level: usize, base: Point) -> Result<bool> {
        if level == self.last_tested {
            return Ok(self.list_below(base));
        }
        let of = &self.walk.parameters[level];
        let Memory { inputs, answers } = &mut self.memories[level];
        let key =
            inputs.iter().fold(0, |key, &(input, count)| key * count + self.row[input] as Point);
        let place = key as usize % REMEMBERED;
        let (known, passing) = &mut answers[place];
        let mut steps = 0;
        if known.replace(key) != Some(key) {
            passing.clear();
            for index in 0..of.values.len() {
                self.walk.set(level, index);
                if self.walk.passes(level + 1)? {
                    passing.push(index);
                }
            }
            steps = of.values.len();
        }
        let count = passing.len();
        let Some(left) = self.steps_left.checked_sub((steps + count) as u64) else {
            return Ok(false);
        };
        self.steps_left = left;

        for at in 0..count {
            let index = self.memories[level].answers[place].1[at];
            let point = base + of.stride * index as Point;
            let complete = if level + 1 == self.last_tested {
                self.list_below(point)
            } else {
                self.row[level] = index;
                self.walk.set(level, index);
                self.walk.compute_parts(level + 1);
                self.descend(level + 1, point)?
            };
            if !complete {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline]
    fn list_below(&mut self, base: Point) -> bool {
        let room = self.max_points - self.points.len();
        self.points
            .extend((0..self.free.min(room as Point) as usize).map(|step| base + step as Point));
        self.free <= room as Point
    }
}
