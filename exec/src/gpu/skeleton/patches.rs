//! A `parallel_for` in which each workgroup takes a *patch*: a rectangle of indices, whose threads read
//! the same cache lines.
//!
//! *Columns* run along the fastest axis and *rows* along the next. A range of rank 1 is cut into rows as
//! long as a workgroup. A thread takes one column of a *strip*, which is one row or several. The indices
//! of a strip of several rows run in step, and share their loads.
//!
//! The first and the last rows are strips by themselves. So the rows need not divide evenly, and the
//! optimiser knows that a tall strip is not at an edge, which removes a stencil's tests for one.

use wakeline_kernel::ir::{self, Value, Variable};

use super::inputs::{Inputs, below_2_to_31};
use super::source::ValueSource;
use super::spec::{PatchShape, ShaderSpec};

/// How the rows of one plane are cut into strips. The single rows come first, so that they start early.
struct Strips {
    tall: Value,
    single: Value,
}

impl PatchShape {
    fn strips(self, rows: Value) -> Strips {
        let tall = if self.rows == 1 { rows.like(0) } else { (rows / self.rows).max(2) - 2 };
        Strips { tall, single: rows - tall * self.rows }
    }

    /// The columns and the rows of a plane, given the extents from the fastest axis on.
    fn plane(self, extents: &[Value]) -> (Value, Value) {
        match *extents {
            [len] => (len.like(self.columns), (len + (self.columns - 1)) / self.columns),
            _ => (extents[0], extents[1]),
        }
    }

    fn across(self, columns: Value) -> Value {
        (columns + (self.columns - 1)) / self.columns
    }

    /// The workgroups for a range that has these extents, from the fastest axis on.
    pub fn count(self, extents: &[usize], threads: u32) -> u64 {
        let constants: smallvec::SmallVec<[_; 6]> = extents.iter().map(|&it| Value::u64(it as u64)).collect();
        let (columns, rows) = self.plane(&constants);
        let Strips { tall, single } = self.strips(rows);
        let known = |it: Value| it.known_bits().expect("the extents are constants");
        let strips = known(tall + single) * extents.iter().skip(2).product::<usize>() as u64;
        known(self.across(columns)) * strips.div_ceil((threads / self.columns).into())
    }
}

/// Also returns the counter of the loop over a tall strip's rows.
pub(super) fn build<'a>(
    spec: &'a ShaderSpec,
    inputs: &mut Inputs,
    shape: PatchShape,
) -> (ValueSource<'a>, Option<Variable>) {
    let source = ValueSource::new(spec, inputs, None);
    let domain = source.domain();
    let extents = domain.extents_by_speed();
    let (columns, rows) = shape.plane(&extents);
    let Strips { tall, single } = shape.strips(rows);

    let (group, thread) = (below_2_to_31(inputs.workgroup()), ir::local_id(0));
    let across = shape.across(columns).max(1);
    let down = group / across;
    let column = below_2_to_31((group - down * across) * shape.columns) + thread % shape.columns;
    let mut rest = below_2_to_31(down * (spec.threads / shape.columns)) + thread / shape.columns;
    // The strip, and then the steps along each slower axis.
    let counts = [&[tall + single], extents.get(2..).unwrap_or_default()].concat();
    let mut steps = Vec::new();
    for count in &counts[..counts.len() - 1] {
        steps.push(rest % Value::max(*count, 1));
        rest = rest / Value::max(*count, 1);
    }
    steps.push(rest);
    let (strip, planes) = (steps[0], &steps[1..]);

    let run = |row: Value| match extents.len() {
        1 => {
            let step = below_2_to_31(row * shape.columns) + column;
            ir::if_then(step.lt(extents[0]), || source.run_at(domain.index_at(vec![step])));
        }
        _ => source.run_at(domain.index_at([&[column, row], planes].concat())),
    };
    let mut counter = None;
    ir::if_then(column.lt(columns) & rest.lt(counts[counts.len() - 1]), || {
        let is_single = if shape.rows == 1 { Value::bool(true) } else { strip.lt(single) };
        ir::if_then(is_single, || run(strip.lt(shape.rows).select(strip, strip + tall * shape.rows)));
        if shape.rows > 1 {
            ir::if_then(!is_single, || {
                let first = below_2_to_31((strip - single) * shape.rows) + shape.rows;
                ir::assume((first + 2 * shape.rows).le(rows));
                counter = Some(ir::for_indices(shape.rows, |row| match extents.len() {
                    1 => source.run_at(domain.index_at(vec![below_2_to_31(first * shape.columns) + row * shape.columns + column])),
                    _ => run(first + row),
                }));
            });
        }
    });
    (source, counter)
}
