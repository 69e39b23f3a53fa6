//! Shares out the indices of a phase among the lanes.
//!
//! As a rule the lanes take them in turn, so that neighbouring lanes touch neighbouring memory. A phase
//! that touches an array in registers instead gives each lane the indices that it holds.
//!
//! The code for an index comes in two parts: `start` loads and computes, and `finish` stores. A lane
//! starts several indices before it finishes one, so that their loads overlap.

use std::iter;

use super::barriers::Owner;
use super::blocks::Blocks;
use super::collective::Operator;
use super::context::Context;
use super::survey::count;
use crate::ir::{self, Statement, Type, Value, Variable};
use crate::tuning::*;

/// The indices of a phase: all those below the extents.
pub struct Indices {
    /// These are `U64`s.
    pub extents: Vec<Value>,
    /// Constants that the extents never exceed, and usually equal.
    pub usual: Option<Vec<u32>>,
    /// Whether neighbours in memory lie along the first axis, and not the last.
    pub is_column_major: bool,
    /// Whether no memory bounds the number of indices, so that a fault can make it huge.
    pub is_unbounded: bool,
}

impl Indices {
    fn usual(&self) -> Option<Vec<u32>> {
        let constant = |it: &Value| u32::try_from(it.known()?).ok();
        self.usual.clone().or_else(|| self.extents.iter().map(constant).collect())
    }
}

/// Runs a phase. `start` gets the coordinates of an index, as `U64`s.
pub fn each<T>(indices: &Indices, start: impl Fn(&[Value]) -> T, finish: impl Fn(T)) {
    let team = Context::expect();
    let start = |index: &[Value]| {
        team.with_phase(|phase| phase.index = Some(index.to_vec()));
        start(index)
    };
    let run = |batch: &[Vec<Value>]| {
        Vec::from_iter(batch.iter().map(|index| start(index))).into_iter().for_each(&finish);
    };
    let sample = Sample::of(&team, indices, &run);
    if team.is_surveying {
        return;
    }
    let sweep = Sweep::new(&team, indices, &sample);
    match sample.own_array {
        Some(id) => team.in_phase(Owner::AsHeldIn(id), || sweep.as_held_in(id, &run)),
        None => team.in_phase(Owner::InTurn, || sweep.in_turn(&run)),
    }
}

/// Runs a phase of one axis, and gives every lane the join of the values of all its indices.
pub fn reduce(
    indices: &Indices,
    operator: &Operator<'_>,
    value: impl Fn(Value) -> Vec<Value>,
) -> Vec<Value> {
    let (team, total) = (Context::expect(), Total::new(operator));
    if operator.is_commutative {
        each(indices, |index| value(index[0]), |value| total.join(&value));
    } else {
        // Each lane takes one stretch, so that joining the lanes in order keeps the indices in order.
        let run = |batch: &[Vec<Value>]| total.join(&value(batch[0][0]));
        let sweep = Sweep::new(&team, indices, &Sample::of(&team, indices, &run));
        let (len, size) = (sweep.extents[0], team.shape.size);
        let stretch = len / size + (len % size).differs(0).convert(Type::U64);
        let first = (stretch * team.lane.convert(Type::U64)).min(len);
        team.in_phase(Owner::Anyone, || {
            sweep.repeat(stretch.min(len - first), 1, &|steps| {
                run(&[vec![(first + steps[0]).below(len)]])
            });
        });
    }
    team.join_lanes(operator, total.get())
}

/// Runs a phase of one axis that calls `write` with each index, the join of the values before it, and
/// the join with its own too. It gives every lane the join of all the values.
pub fn scan(
    indices: &Indices,
    operator: &Operator<'_>,
    value: impl Fn(Value) -> Vec<Value>,
    write: impl Fn(Value, [&[Value]; 2]),
) -> Vec<Value> {
    let (team, carry, len) = (Context::expect(), Total::new(operator), indices.extents[0]);
    let sample = Sample::of(&team, indices, &|batch| drop(value(batch[0][0])));
    let most = indices.usual().map_or(u32::MAX, |usual| usual[0].div_ceil(team.shape.size));
    let items = sample.batch().min(SCANNED_ITEMS).min(most.max(1));
    let round = |start: Value| {
        let first = start + team.lane.convert(Type::U64) * items;
        let if_inside = |item: u32, body: &dyn Fn(Value)| {
            ir::if_then((first + item).lt(len), || body((first + item).below(len)));
        };
        // The joins of this lane's first values: of none, of one, and so on.
        let mut running = vec![operator.identity.clone()];
        team.in_phase(Owner::Anyone, || {
            let values = Vec::from_iter((0..items).map(|item| {
                let own = Total::new(operator);
                if_inside(item, &|index| own.set(&value(index)));
                own.get()
            }));
            for value in values {
                running.push((operator.join)(&running[running.len() - 1], &value));
            }
        });
        let [before, total] = team.scan_lanes(operator, running[items as usize].clone());
        team.in_phase(Owner::Anyone, || {
            let before = (operator.join)(&carry.get(), &before);
            let joins = Vec::from_iter(running.iter().map(|own| (operator.join)(&before, own)));
            for (item, pair) in iter::zip(0.., joins.windows(2)) {
                if_inside(item, &|index| write(index, [&pair[0], &pair[1]]));
            }
        });
        carry.join(&total);
    };
    if most <= items {
        round(Value::u64(0));
    } else {
        ir::note_user_loop();
        ir::for_range(Value::u64(0), len, items * team.shape.size, round);
    }
    carry.get()
}

/// The join of the values so far, in variables.
struct Total<'a> {
    operator: &'a Operator<'a>,
    scalars: Vec<Variable>,
}

impl<'a> Total<'a> {
    fn new(operator: &'a Operator<'a>) -> Self {
        Self { operator, scalars: operator.identity.iter().map(|&it| Variable::new(it)).collect() }
    }

    fn get(&self) -> Vec<Value> {
        self.scalars.iter().map(|it| it.get()).collect()
    }

    fn set(&self, value: &[Value]) {
        iter::zip(&self.scalars, value).for_each(|(variable, &scalar)| variable.set(scalar));
    }

    fn join(&self, later: &[Value]) {
        self.set(&(self.operator.join)(&self.get(), later));
    }
}

/// Traces the code for several indices.
type Run<'a> = dyn Fn(&[Vec<Value>]) + 'a;

/// What the code for one index is like.
struct Sample {
    statements: usize,
    has_loops: bool,
    /// An array in registers that it touches.
    own_array: Option<usize>,
}

impl Sample {
    /// Traces the code for an unknown index, and throws it away.
    fn of(team: &Context, indices: &Indices, run: &Run<'_>) -> Self {
        let unknown = |&extent| Variable::unset(Type::U64).get().below(extent);
        let sample = || run(&[indices.extents.iter().map(unknown).collect()]);
        let (phase, block) = team.record_phase(Owner::Anyone, sample);
        if team.is_surveying {
            let mut survey = team.survey.borrow_mut();
            survey.note_own_elements(&phase.own_arrays);
            let len = indices.usual().map(|usual| count(&usual));
            survey.longest_constant_phase = survey.longest_constant_phase.max(len.unwrap_or(0));
            survey.has_varying_phase |= len.is_none();
            ir::note_user_loop();
            // Whether the phase reads a variable matters to other analyses of this trace.
            ir::if_then(Variable::unset(Type::Bool).get(), || ir::append(block.clone()));
        }
        let has_loops = ir::any(&block, &|it| matches!(it, Statement::Loop(_)));
        Self {
            statements: ir::size(&block),
            has_loops,
            own_array: phase.own_arrays.first().copied(),
        }
    }

    /// How many copies of the code a shader can afford, as a power of two.
    fn copies(&self) -> u32 {
        let copies = if self.has_loops { 1 } else { MAX_PHASE_STATEMENTS / self.statements.max(1) };
        1 << copies.clamp(1, MAX_PHASE_COPIES).ilog2()
    }

    /// How many indices a lane takes in one iteration of a loop.
    fn batch(&self) -> u32 {
        self.copies().min(tune("BATCH", PHASE_BATCH))
    }
}

/// The loops of one phase.
struct Sweep<'a> {
    team: &'a Context,
    indices: &'a Indices,
    /// The extents, or zeros if they may be huge and the team knows of a fault.
    extents: Vec<Value>,
    copies: u32,
    batch: u32,
}

impl<'a> Sweep<'a> {
    fn new(team: &'a Context, indices: &'a Indices, sample: &Sample) -> Self {
        let mut extents = indices.extents.clone();
        if let [len] = &mut extents[..]
            && indices.is_unbounded
            && len.known().is_none()
        {
            *len = team.knows_of_a_fault(|| len.gt(MAX_UNPOLLED_INDICES)).select(len.like(0), *len);
        }
        Self { team, indices, extents, copies: sample.copies(), batch: sample.batch() }
    }

    /// Gives each lane the indices that it holds of an array.
    fn as_held_in(&self, array: usize, run: &Run<'_>) {
        let (team, held) = (self.team, self.team.scratch.borrow()[array].clone());
        let held_extents = Vec::from_iter(held.iter().map(|&it| Value::u64(it.into())));
        let limits =
            Vec::from_iter(iter::zip(&self.extents, &held_extents).map(|(a, &b)| a.min(b)));
        let lane_indices = Blocks::new(&held, team.shape.size).indices(team.lane);
        for (item, index) in lane_indices.iter().enumerate() {
            team.with_phase(|phase| phase.item = Some(item));
            let wide = || index.iter().map(|at| at.convert(Type::U64));
            ir::if_then(all(iter::zip(wide(), &limits).map(|(at, &limit)| at.lt(limit))), || {
                run(&[iter::zip(wide(), &limits).map(|(at, &limit)| at.below(limit)).collect()]);
            });
        }
        team.with_phase(|phase| phase.item = None);
        let covers = all(iter::zip(&self.extents, &held_extents).map(|(it, &held)| it.le(held)));
        if covers != Value::bool(true) {
            ir::if_then(!covers, || {
                self.by_division(1, &|batch| {
                    let is_held = iter::zip(&batch[0], &held_extents).map(|(at, &it)| at.lt(it));
                    ir::if_then(!all(is_held), || run(batch));
                });
            });
        }
    }

    /// Has the lanes take the indices in turn.
    fn in_turn(&self, run: &Run<'_>) {
        let fits = |usual: &Vec<u32>| count(usual) <= u32::MAX.into();
        let Some(usual) = self.indices.usual().filter(fits) else {
            return self.by_division(self.batch, run);
        };
        let is_usual = all(iter::zip(&self.extents, &usual).map(|(it, &usual)| it.equals(usual)));
        ir::if_then(is_usual, || self.over_constants(&usual, run));
        if is_usual != Value::bool(true) {
            ir::if_then(!is_usual, || self.by_division(1, run));
        }
    }

    fn over_constants(&self, extents: &[u32], run: &Run<'_>) {
        let (size, lane, len) = (self.team.shape.size, self.team.lane, count(extents) as u32);
        if len == 0 {
            return;
        }
        let extents = Vec::from_iter(extents.iter().map(|&it| Value::u32(it)));
        // If adding the lane never carries into another axis, a lane's indices differ by constants.
        let mut strides = self.fastest_first(&extents).into_iter().take(extents.len() - 1).scan(
            1,
            |stride, it| {
                *stride *= it.known().expect("it is a constant") as u32;
                Some(*stride)
            },
        );
        let has_no_carries = strides.all(|it| it.is_multiple_of(size) || size.is_multiple_of(it));
        let own = self.coordinates(lane, &extents);
        let index = |step: &Value| match has_no_carries {
            true => Vec::from_iter(
                iter::zip(&own, self.coordinates(*step * size, &extents)).map(|(&a, b)| a + b),
            ),
            false => self.coordinates(*step * size + lane, &extents),
        };
        let run = |steps: &[Value]| {
            run(&Vec::from_iter(steps.iter().map(|it| inside(&index(it), &extents))))
        };
        let whole = len / size;
        let looped = if whole <= self.copies { 0 } else { whole / self.batch * self.batch };
        if looped > 0 {
            ir::note_user_loop();
            ir::for_range(Value::u32(0), looped, self.batch, |first| {
                run(&Vec::from_iter((0..self.batch).map(|at| first + at)));
            });
        }
        run(&Vec::from_iter((looped..whole).map(Value::u32)));
        if !len.is_multiple_of(size) {
            ir::if_then(lane.lt(len % size), || run(&[Value::u32(whole)]));
        }
    }

    /// Finds each index from its position, for extents that are known only at run time.
    fn by_division(&self, batch: u32, run: &Run<'_>) {
        let ty = if self.extents.iter().all(|it| it.fits_u32()) { Type::U32 } else { Type::U64 };
        let extents = Vec::from_iter(self.extents.iter().map(|it| it.convert(ty)));
        let len = extents[1..].iter().fold(extents[0], |len, &extent| len * extent);
        let (size, lane) = (self.team.shape.size, self.team.lane.convert(ty));
        let steps = len / size + lane.lt(len % size).convert(ty);
        let index =
            |&step: &Value| inside(&self.coordinates(step * size + lane, &extents), &extents);
        self.repeat(steps, batch, &|steps| run(&Vec::from_iter(steps.iter().map(index))));
    }

    /// Calls `run` with each number below `count`, up to `batch` of them at once.
    fn repeat(&self, count: Value, batch: u32, run: &dyn Fn(&[Value])) {
        ir::note_user_loop();
        let done = Variable::new(count.like(0));
        for batch in
            iter::successors(Some(batch), |&it| (it > 1).then(|| it.div_ceil(tune("FALL", 4))))
        {
            ir::repeat(|| {
                let first = done.get();
                ir::break_if((count - first).lt(batch));
                run(&Vec::from_iter((0..batch).map(|at| first + at)));
                done.set(first + batch);
                if self.indices.is_unbounded {
                    ir::break_if(ir::has_faulted());
                }
            });
        }
    }

    /// The index at a position.
    fn coordinates(&self, mut position: Value, extents: &[Value]) -> Vec<Value> {
        let mut digits = Vec::new();
        for extent in self.fastest_first(extents).into_iter().take(extents.len() - 1) {
            digits.push(position % extent);
            position = position / extent;
        }
        digits.push(position);
        self.fastest_first(&digits)
    }

    /// Puts the axes in the order of their strides, or back.
    fn fastest_first(&self, axes: &[Value]) -> Vec<Value> {
        if self.indices.is_column_major {
            axes.to_vec()
        } else {
            axes.iter().rev().copied().collect()
        }
    }
}

/// An index as `U64`s, with the promise that it is within the extents.
fn inside(index: &[Value], extents: &[Value]) -> Vec<Value> {
    iter::zip(index, extents).map(|(at, &extent)| at.convert(Type::U64).below(extent)).collect()
}

fn all(conditions: impl Iterator<Item = Value>) -> Value {
    conditions.fold(Value::bool(true), |all, it| all & it)
}
