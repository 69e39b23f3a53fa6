//! A `parallel_for` in which each workgroup takes a *patch*: a rectangle of indices, whose threads read
//! the same cache lines.
//!
//! *Columns* run along the fastest axis and *rows* along the next. A range of rank 1 is cut into rows as
//! long as a workgroup. A thread takes a *block* of a few neighbouring rows and a few columns, and runs
//! its indices in step, so that they share their loads. Its columns are a patch's width of threads
//! apart, so that neighbouring threads still read neighbouring elements.
//!
//! The first and the last rows, and the last columns, go to threads one at a time. So the blocks need not
//! divide the range, and the optimiser knows that a block is not in the first or the last row, which
//! removes a stencil's tests for those.

use smallvec::SmallVec;
use wakeline_kernel::MAX_RANK;
use wakeline_kernel::ir::{self, Value, Variable};

use super::inputs::{Inputs, below_2_to_31};
use super::source::ValueSource;
use super::spec::{PatchShape, ShaderSpec};

/// How an axis is cut into pieces: `blocked` ones that hold blocks, and `single` ones that do not. A piece
/// is the rows of one thread, or the columns of one workgroup.
struct Pieces {
    blocked: Value,
    single: Value,
}

impl Pieces {
    fn count(&self) -> Value {
        self.blocked + self.single
    }
}

impl PatchShape {
    /// The numbers of columns and of rows, given the extents from the fastest axis on.
    fn plane(self, extents: &[Value]) -> (Value, Value) {
        match *extents {
            [len] => (len.like(self.width), (len + (self.width - 1)) / self.width),
            _ => (extents[0], extents[1]),
        }
    }

    fn down(self, rows: Value) -> Pieces {
        let blocked = if self.rows == 1 { rows.like(0) } else { (rows / self.rows).max(2) - 2 };
        Pieces { blocked, single: rows - blocked * self.rows }
    }

    fn across(self, columns: Value) -> Pieces {
        let blocked =
            if self.columns == 1 { columns.like(0) } else { columns / (self.width * self.columns) };
        Pieces {
            blocked,
            single: (columns + (self.width - 1)) / self.width - blocked * self.columns,
        }
    }

    /// The workgroups for a range that has these extents, from the fastest axis on.
    pub fn workgroups(self, extents: impl Iterator<Item = usize>, threads: u32) -> u64 {
        let extents: SmallVec<[_; MAX_RANK]> = extents.map(|it| Value::u64(it as u64)).collect();
        let (columns, rows) = self.plane(&extents);
        let down =
            extents.iter().skip(2).fold(self.down(rows).count(), |all, &planes| all * planes);
        let known = |it: Value| it.known_bits().expect("the extents are constants");
        known(self.across(columns).count()) * known(down).div_ceil((threads / self.width).into())
    }
}

/// Also returns the counters of the loops over a block's indices.
pub(super) fn build<'a>(
    spec: &'a ShaderSpec,
    inputs: &mut Inputs,
    shape: PatchShape,
) -> (ValueSource<'a>, Vec<Variable>) {
    let source = ValueSource::new(spec, inputs, None);
    let extents = source.domain().extents_by_speed();
    let (columns, rows) = shape.plane(&extents);
    let (across, down) = (shape.across(columns), shape.down(rows));

    let (group, thread) = (below_2_to_31(inputs.workgroup()), ir::local_id(0));
    let (x, y) = (group % across.count().max(1), group / across.count().max(1));
    let has_columns = x.lt(across.blocked);
    let skipped = x.min(across.blocked) * (shape.columns - 1);
    let column = below_2_to_31((x + skipped) * shape.width) + thread % shape.width;

    // The piece of the rows, and then the step along each slower axis.
    let counts = [&[down.count()], extents.get(2..).unwrap_or_default()].concat();
    let mut steps = vec![below_2_to_31(y * (spec.threads / shape.width)) + thread / shape.width];
    for (axis, &count) in counts[..counts.len() - 1].iter().enumerate() {
        steps.push(steps[axis] / count.max(1));
        steps[axis] = steps[axis] % count.max(1);
    }
    let is_inside = column.lt(columns) & steps[steps.len() - 1].lt(counts[counts.len() - 1]);
    let (piece, planes) = (steps[0], &steps[1..]);

    // Runs the index that is so many rows and blocks' columns on from this thread's first.
    let run = |first_row: Value, row: Value, repeat: Value| {
        let steps = match extents.len() {
            1 => vec![below_2_to_31(first_row * shape.width) + row * shape.width + column],
            _ => [&[column + repeat * shape.width, first_row + row], planes].concat(),
        };
        source.run_at(source.domain().index_at(steps));
    };
    let (zero, mut counters) = (Value::u32(0), Vec::new());
    // The single rows come first, since they would take longest to finish if they started last.
    let is_single = if shape.rows == 1 { Value::bool(true) } else { piece.lt(down.single) };
    ir::if_then(is_inside & is_single, || {
        let row = piece.lt(shape.rows).select(piece, piece + down.blocked * shape.rows);
        match shape.columns {
            _ if extents.len() == 1 => {
                ir::if_then((row * shape.width + column).lt(extents[0]), || run(row, zero, zero));
            }
            1 => run(row, zero, zero),
            most => ir::for_range(zero, has_columns.select(Value::u32(most), 1), 1, |it| {
                run(row, zero, it)
            }),
        }
    });
    let mut blocks = |columns: u32, is_taken: Value| {
        ir::if_then(is_inside & !is_single & is_taken, || {
            let first = below_2_to_31((piece - down.single) * shape.rows) + shape.rows;
            ir::assume((first + 2 * shape.rows).le(rows));
            let indices = shape.rows * columns;
            counters.push(ir::for_indices(indices, |it| run(first, it / columns, it % columns)));
        });
    };
    if shape.rows > 1 {
        blocks(1, !has_columns);
    }
    if shape.columns > 1 {
        blocks(shape.columns, has_columns);
    }
    (source, counters)
}
