//! Shares out the indices of a phase among the lanes.
//!
//! As a rule the lanes take them in turn, so that neighbouring lanes touch neighbouring memory. A phase
//! that touches an array in registers instead gives each lane the indices that it holds.

use std::iter;

use super::blocks::Blocks;
use super::context::Context;
use super::survey::count;
use super::work::{Item, Work};
use crate::ir::{self, Type, Value, Variable};
use crate::tuning::{MAX_PHASE_COPIES, MAX_UNPOLLED_INDICES, PHASE_BATCHES};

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

    /// A constant that the number of indices never exceeds, and usually equals.
    pub(super) fn constant_len(&self) -> Option<u64> {
        self.usual().map(|usual| count(&usual))
    }
}

/// The loops of one phase.
pub(super) struct Sweep<'a> {
    team: &'a Context,
    indices: &'a Indices,
    work: &'a Work<'a>,
    /// The extents, or zeros if they may be huge and the team knows of a fault.
    extents: Vec<Value>,
}

impl<'a> Sweep<'a> {
    pub fn new(team: &'a Context, indices: &'a Indices, work: &'a Work<'a>) -> Self {
        let mut extents = indices.extents.clone();
        if let [len] = &mut extents[..]
            && indices.is_unbounded
            && len.known().is_none()
        {
            *len = team.knows_of_a_fault(|| len.gt(MAX_UNPOLLED_INDICES)).select(len.like(0), *len);
        }
        Self { team, indices, work, extents }
    }

    /// Gives each lane the indices that it holds of an array.
    pub fn as_held_in(&self, array: usize) {
        let held = self.team.scratch.borrow()[array].clone();
        let blocks = Blocks::new(&held, self.team.shape.size);
        let held = Vec::from_iter(held.iter().map(|&it| Value::u64(it.into())));
        let lane_indices = blocks.indices(self.team.lane);
        let item = |at: usize, extents: &[Value]| Item {
            held_at: Some(at),
            ..self.item(&lane_indices[at], extents)
        };
        let is_exact = all(iter::zip(&self.extents, &held).map(|(it, &held)| it.equals(held)));
        ir::either(
            is_exact & Value::bool(blocks.has_no_gaps()),
            || {
                let items = Vec::from_iter((0..lane_indices.len()).map(|at| item(at, &held)));
                let batch = if self.work.shares_loads {
                    items.len().max(1)
                } else {
                    self.work.copies as usize
                };
                items.chunks(batch).for_each(|items| self.work.run(items));
            },
            || {
                let limits =
                    Vec::from_iter(iter::zip(&self.extents, &held).map(|(it, &held)| it.min(held)));
                for (at, index) in lane_indices.iter().enumerate() {
                    ir::if_then(are_below(index, &limits), || {
                        self.work.run_checked(&[item(at, &limits)])
                    });
                }
                let covers = all(iter::zip(&self.extents, &held).map(|(it, &held)| it.le(held)));
                let unless_held = |items: &[Item]| {
                    ir::if_then(!are_below(&items[0].index, &held), || {
                        self.work.run_checked(items)
                    });
                };
                ir::either(covers, || (), || self.by_division(1, &unless_held));
            },
        );
    }

    /// Has the lanes take the indices in turn.
    pub fn in_turn(&self) {
        let checked = || self.by_division(1, &|items| self.work.run_checked(items));
        match self.indices.usual().filter(|usual| count(usual) <= u32::MAX.into()) {
            Some(usual) => {
                let is_usual =
                    all(iter::zip(&self.extents, &usual).map(|(it, &usual)| it.equals(usual)));
                let fast = || self.over_constants(&usual, &|items| self.work.run(items));
                // A short ragged phase needs no division: it skips the usual indices that it lacks.
                // The work has no say in this, since a lane must get the same indices in each phase.
                let is_short =
                    count(&usual) <= u64::from(self.team.shape.size) * MAX_PHASE_COPIES as u64;
                let if_inside = |item: &Item| {
                    let promised =
                        || self.work.run_checked(&[self.item(&item.index, &self.extents)]);
                    ir::if_then(are_below(&item.index, &self.extents), promised);
                };
                let short =
                    || self.over_constants(&usual, &|items| items.iter().for_each(if_inside));
                ir::either(is_usual, fast, || if is_short { short() } else { checked() });
            }
            None => {
                let in_bounds =
                    || self.by_division(self.work.copies, &|items| self.work.run_in_bounds(items));
                ir::either(self.work.is_in_bounds, in_bounds, checked);
            }
        }
    }

    /// Gives each lane one stretch of one axis, so that the order of the lanes is that of the indices.
    pub fn in_stretches(&self) {
        let (len, size) = (self.extents[0], self.team.shape.size);
        let stretch = len / size + (len % size).differs(0).convert(Type::U64);
        let first = (stretch * self.team.lane.convert(Type::U64)).min(len);
        self.repeat(stretch.min(len - first), 1, &|step, _| {
            self.work.run_checked(&[self.item(&[first + step], &self.indices.extents)]);
        });
    }

    fn over_constants(&self, extents: &[u32], run: &dyn Fn(&[Item])) {
        let (size, lane, len) = (self.team.shape.size, self.team.lane, count(extents) as u32);
        if len == 0 {
            return;
        }
        // If adding the lane never carries into another axis, a lane's indices differ by constants.
        let has_no_carries = (1..extents.len()).all(|axes| {
            let stride = count(&self.fastest_first(extents)[..axes]) as u32;
            stride.is_multiple_of(size) || size.is_multiple_of(stride)
        });
        let extents = Vec::from_iter(extents.iter().map(|&it| Value::u32(it)));
        let own = self.coordinates(lane, &extents);
        let index = |step: Value| match has_no_carries {
            true => Vec::from_iter(
                iter::zip(&own, self.coordinates(step * size, &extents)).map(|(&a, b)| a + b),
            ),
            false => self.coordinates(step * size + lane, &extents),
        };
        let run = |first: Value, steps: u32| {
            run(&Vec::from_iter((0..steps).map(|at| self.item(&index(first + at), &extents))));
        };
        let (whole, batch) = (len / size, self.work.copies.min(PHASE_BATCHES[0]));
        let looped = if whole <= self.work.copies { 0 } else { whole / batch * batch };
        if looped > 0 {
            ir::note_user_loop();
            ir::for_range(Value::u32(0), looped, batch, |first| run(first, batch));
        }
        run(Value::u32(looped), whole - looped);
        if !len.is_multiple_of(size) {
            ir::if_then(lane.lt(len % size), || run(Value::u32(whole), 1));
        }
    }

    /// Finds each index from its position, for extents that are known only at run time.
    fn by_division(&self, most_at_once: u32, run: &dyn Fn(&[Item])) {
        let ty = if self.extents.iter().all(|it| it.fits_u32()) { Type::U32 } else { Type::U64 };
        let extents = Vec::from_iter(self.extents.iter().map(|it| it.convert(ty)));
        let len = extents[1..].iter().fold(extents[0], |len, &extent| len * extent);
        let (size, lane) = (self.team.shape.size, self.team.lane.convert(ty));
        self.repeat(len / size + lane.lt(len % size).convert(ty), most_at_once, &|step, batch| {
            // Added in 64 bits, the distances between a lane's indices become offsets of its loads.
            let first =
                (step * size + lane).convert(if extents.len() == 1 { Type::U64 } else { ty });
            let item = |at| {
                self.item(&self.coordinates(first + at * size, &extents), &self.indices.extents)
            };
            run(&Vec::from_iter((0..batch).map(item)));
        });
    }

    /// Covers the numbers below `count` with batches, and calls `run` with the first of each and its size.
    fn repeat(&self, count: Value, most_at_once: u32, run: &dyn Fn(Value, u32)) {
        ir::note_user_loop();
        let done = Variable::new(count.like(0));
        let mut batches = Vec::from(PHASE_BATCHES.map(|it| it.min(most_at_once)));
        batches.dedup();
        for batch in batches {
            ir::repeat(|| {
                let first = done.get();
                ir::break_if((count - first).lt(batch));
                run(first, batch);
                done.set(first + batch);
                if self.indices.is_unbounded {
                    ir::break_if(ir::has_faulted());
                }
            });
        }
    }

    /// An index, with the promise that it is below these limits.
    fn item(&self, index: &[Value], limits: &[Value]) -> Item {
        let promised =
            iter::zip(index, limits).map(|(at, &limit)| at.convert(Type::U64).below(limit));
        Item { index: promised.collect(), held_at: None }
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
    fn fastest_first<T: Copy>(&self, axes: &[T]) -> Vec<T> {
        if self.indices.is_column_major {
            axes.to_vec()
        } else {
            axes.iter().rev().copied().collect()
        }
    }
}

fn are_below(index: &[Value], limits: &[Value]) -> Value {
    all(iter::zip(index, limits).map(|(at, &limit)| at.convert(Type::U64).lt(limit)))
}

fn all(conditions: impl Iterator<Item = Value>) -> Value {
    conditions.fold(Value::bool(true), |all, it| all & it)
}
