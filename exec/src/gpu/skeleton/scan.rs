//! The second pass of a two-pass scan. An earlier dispatch has reduced each tile. Each workgroup
//! joins the totals of all earlier tiles, and then scans its own tile in *rounds* of a few items
//! for each thread.
//!
//! No workgroup waits for another, and none needs subgroups, so this runs on any device.

use std::iter;

use wakeline_kernel::ErasedReducer;
use wakeline_kernel::ir::{self, Type, Value, Variable};

use super::inputs::Inputs;
use super::reduce::join_across;
use super::source::ValueSource;
use super::spec::{ScanShape, ShaderSpec};
use super::values::{Accumulator, ScanOutput, SharedValues, is_wide, load_partial};
use crate::gpu::tuning;

/// The shared memory that a workgroup needs, for values of this size.
pub(in crate::gpu) fn scan_shared_bytes(threads: u32, items: u32, value_bytes: u64) -> u64 {
    let (row_len, rows) = (threads.isqrt(), threads.div_ceil(threads.isqrt()));
    u64::from(threads * (items + 2) + rows * (row_len + 2)) * value_bytes
}

struct Scanner<'a> {
    source: ValueSource<'a>,
    operator: ErasedReducer,
    types: Vec<Type>,
    threads: u32,
    items: u32,
    /// One round's values. Device memory is fastest with neighbouring threads on neighbouring
    /// elements, but each thread scans consecutive ones, so the values change hands here. A gap
    /// after each thread's values spreads them over the memory banks.
    staged: SharedValues,
    /// The join of all that comes before this round.
    carry: Accumulator,
}

pub(super) fn build<'a>(
    spec: &'a ShaderSpec,
    inputs: &mut Inputs,
    ScanShape { operator, element, items, inclusive }: ScanShape,
) -> ValueSource<'a> {
    let (types, threads) = (operator.types(), spec.threads);
    let (rounds, tiles) = (inputs.size(), inputs.size());
    let (output, totals) = (ScanOutput { address: inputs.address(), element }, inputs.address());
    let scanner = Scanner {
        source: ValueSource::new(spec, inputs, Some(operator)),
        staged: SharedValues::new(&types, threads * (items + 1)),
        carry: Accumulator::new(&operator.identity()),
        operator,
        types,
        threads,
        items,
    };

    // The last tile goes first, since what the reduction read last is still in the cache.
    let tile = tiles - 1 - inputs.workgroup();
    scanner.carry_totals(totals, tile);
    let (round_len, len) = (threads * items, scanner.source.len);
    let start = tile * rounds * round_len;
    ir::for_range(start, (start + rounds * round_len).min(len), round_len, |start| {
        scanner.round(start, (start + round_len).min(len), output, inclusive);
    });
    scanner.source
}

impl Scanner<'_> {
    /// Sets every thread's carry to the join of the first `count` totals.
    fn carry_totals(&self, totals: Value, count: Value) {
        let thread = ir::local_id(0).convert(count.ty());
        let join = |at| self.carry.join(self.operator, &load_partial(totals, at, &self.types));
        if self.operator.commutative {
            ir::for_range(thread, count, self.threads, join);
        } else {
            let each = (count + (self.threads - 1)) / self.threads;
            ir::for_range(thread * each, ((thread + 1) * each).min(count), 1, join);
        }
        let joined = join_across(self.threads, self.operator, &self.carry);
        ir::barrier();
        self.carry.set(&joined.get(&self.types, Value::u32(0)));
    }

    fn round(&self, start: Value, end: Value, output: ScanOutput, inclusive: bool) {
        let Self { operator, types, threads, items, staged, .. } = self;
        let thread = ir::local_id(0).convert(start.ty());
        // A thread refills the slots that it read out in the last round, so no barrier is needed
        // between.
        let slot = |position: Value| {
            let within = (position - start).convert(Type::U32);
            within + within / *items
        };
        let stage = |position, value: &[Value]| staged.set(slot(position), value);
        self.source.sweep(start + thread, end, *threads, *items, stage);
        ir::barrier();

        let (first, first_slot) = (start + thread * *items, ir::local_id(0) * (items + 1));
        let own = (0..*items).map(|item| (first_slot + item, (first + item).lt(end)));
        let running = self.running_joins(operator.identity(), staged, &own.collect::<Vec<_>>());
        let total = &running[*items as usize];
        let before = if is_wide(types) {
            self.before_by_doubling(total)
        } else {
            self.before_this_thread(total)
        };
        for (item, own) in (0..*items).zip(&running[usize::from(inclusive)..]) {
            staged.set(first_slot + item, &operator.join(&before, own));
        }
        ir::barrier();

        for position in (0..*items).map(|item| start + thread + item * threads) {
            let value = staged.get(types, slot(position));
            ir::if_then(position.lt(end), || output.store(*operator, position, value));
        }
    }

    /// The running joins of `start` with the values in `slots`, beginning with `start` itself. Each
    /// slot has a flag, and counts as the identity if that is false. The code is unrolled, so that
    /// the reads overlap.
    fn running_joins(
        &self,
        start: Vec<Value>,
        values: &SharedValues,
        slots: &[(Value, Value)],
    ) -> Vec<Vec<Value>> {
        let read = |&(slot, is_there): &(Value, Value)| -> Vec<_> {
            let scalars = iter::zip(values.get(&self.types, slot), self.operator.identity());
            scalars.map(|(scalar, none)| is_there.select(scalar, none)).collect()
        };
        let mut running = vec![start];
        for value in slots.iter().map(read).collect::<Vec<_>>() {
            running.push(self.operator.join(&running[running.len() - 1], &value));
        }
        running
    }

    /// Like `before_this_thread`, with more barriers and far less code.
    fn before_by_doubling(&self, total: &[Value]) -> Vec<Value> {
        let Self { operator, types, threads, carry, .. } = self;
        let (thread, totals) = (ir::local_id(0), SharedValues::new(types, *threads));
        let (own, gap) = (Accumulator::new(total), Variable::new(Value::u32(1)));
        ir::repeat(|| {
            let step = gap.get();
            totals.set(thread, &own.get());
            ir::barrier();
            ir::break_if(step.ge(*threads));
            ir::if_then(thread.ge(step), || {
                own.set(&operator.join(&totals.get(types, thread - step), &own.get()));
            });
            ir::barrier();
            gap.set(step * 2);
        });
        own.set(&carry.get());
        ir::if_then(thread.gt(0), || own.join(*operator, &totals.get(types, thread - 1)));
        carry.join(*operator, &totals.get(types, Value::u32(threads - 1)));
        own.get()
    }

    /// The join of the carry and all earlier threads' totals. Moves the carry past this round.
    fn before_this_thread(&self, total: &[Value]) -> Vec<Value> {
        let (thread, row_len) = (ir::local_id(0), self.threads.isqrt());
        let (rows, own_row) = (self.threads.div_ceil(row_len), thread / row_len);
        let totals = SharedValues::new(&self.types, rows * (row_len + 1));
        let row_totals = SharedValues::new(&self.types, rows);

        totals.set(thread + own_row, total);
        ir::barrier();
        ir::if_then(thread.lt(rows), || {
            let is_there = |at| match self.threads % row_len {
                0 => Value::bool(true),
                _ => (thread * row_len + at).lt(self.threads),
            };
            let slots = (0..row_len).map(|at| (thread * (row_len + 1) + at, is_there(at)));
            let mut sum = self.operator.identity();
            // A few slots at a time: the whole row would take registers that other workgroups need.
            for slots in slots.collect::<Vec<_>>().chunks(tuning::LOAD_BATCH as usize) {
                let mut running = self.running_joins(sum, &totals, slots);
                sum = running.pop().expect("there is one more than slots");
                iter::zip(slots, &running)
                    .for_each(|((slot, _), before)| totals.set(*slot, before));
            }
            row_totals.set(thread, &sum);
        });
        ir::barrier();

        let mut before_row = self.carry.get();
        for row in 0..rows {
            self.carry.join(self.operator, &row_totals.get(&self.types, Value::u32(row)));
            let is_earlier = own_row.gt(row);
            let scalars = iter::zip(self.carry.get(), before_row);
            before_row = scalars.map(|(past, so_far)| is_earlier.select(past, so_far)).collect();
        }
        self.operator.join(&before_row, &totals.get(&self.types, thread + own_row))
    }
}
