//! Turns the stores that fill or copy a long array, one for each element, into a loop. A driver's
//! compile time grows with the square of such a run.

use std::collections::HashMap;

use wakeline_kernel::ir::{self, Array, Block, Operation, Statement, Value};

use crate::gpu::tuning;

/// The array and index that each value was read from, as long as that array has not been written
/// since.
type Sources = HashMap<Value, (Array, u32)>;

/// The fewest stores that become a loop.
#[derive(Clone, Copy)]
pub struct LoopThreshold {
    here: usize,
    in_a_loop: usize,
}

impl LoopThreshold {
    /// `limits_iterations` says that the driver limits a thread's loop iterations, and the kernel
    /// has loops.
    pub fn new(limits_iterations: bool) -> Self {
        Self {
            here: tuning::MIN_LOOPED_STORES,
            in_a_loop: if limits_iterations {
                tuning::MIN_NESTED_LOOPED_STORES
            } else {
                tuning::MIN_LOOPED_STORES
            },
        }
    }

    pub fn within_a_loop(self) -> Self {
        Self { here: self.in_a_loop, ..self }
    }
}

pub fn with_loops(block: Block, least: LoopThreshold) -> Block {
    if block.iter().filter(|statement| store(statement).is_some()).count() < least.here {
        return block;
    }
    let mut sources = Sources::new();
    ir::open_block();
    for chunk in block.chunk_by(|a, b| store(a).is_some() && store(b).is_some()) {
        match chunk[0] {
            Statement::Define(value, Operation::Element(array, index)) => {
                sources.extend(index.known_bits().map(|index| (value, (array, index as u32))));
            }
            Statement::Define(..) | Statement::Set(..) | Statement::Load { .. } => {}
            Statement::SetElement { array, .. } if chunk.len() == 1 => {
                sources.retain(|_, (source, _)| *source != array);
            }
            Statement::SetElement { .. } => {
                append_stores(chunk.iter().filter_map(store).collect(), &mut sources, least);
                continue;
            }
            _ => sources = Sources::new(),
        }
        ir::append(chunk.to_vec());
    }
    ir::close_block()
}

#[derive(Clone, Copy)]
struct ElementStore {
    array: Array,
    index: u32,
    value: Value,
}

fn store(statement: &Statement) -> Option<ElementStore> {
    let Statement::SetElement { array, index, value } = *statement else { return None };
    Some(ElementStore { array, index: index.known_bits()? as u32, value })
}

fn append_stores(mut stores: Vec<ElementStore>, sources: &mut Sources, least: LoopThreshold) {
    // An array of structs is kept as one array for each type of field.
    stores.sort_by_key(|it| it.array.id);
    let is_written =
        |array: Array| stores.binary_search_by_key(&array.id, |it| it.array.id).is_ok();
    sources.retain(|_, (source, _)| !is_written(*source));
    for run in stores.chunk_by(|a, b| a.array == b.array && a.index + 1 == b.index) {
        let mut rest = run;
        if run.len() >= least.here
            && let Some(value_at) = pattern(run, sources)
        {
            let looped = run.len() / tuning::STORES_PER_ITERATION * tuning::STORES_PER_ITERATION;
            ir::note_user_loop();
            ir::for_range(Value::u32(0), looped, tuning::STORES_PER_ITERATION, |first| {
                for at in (0..tuning::STORES_PER_ITERATION).map(|offset| first + offset) {
                    run[0].array.set(at + run[0].index, value_at(at));
                }
            });
            rest = &run[looped..];
        }
        rest.iter().for_each(|it| it.array.set(Value::u32(it.index), it.value));
    }
}

/// If the stores repeat one value, store constants or copy an array, returns a function from a
/// position in the run to its value.
fn pattern(run: &[ElementStore], sources: &Sources) -> Option<Box<dyn Fn(Value) -> Value>> {
    let first = run[0].value;
    if run.iter().all(|it| it.value == first) {
        return Some(Box::new(move |_| first));
    }
    if let Some(bits) = run.iter().map(|it| it.value.known_bits()).collect() {
        let table = Array::constant(first.ty(), bits);
        return Some(Box::new(move |at| table.get(at)));
    }
    let &(source, start) = sources.get(&first)?;
    let is_copy = (start..).zip(run).all(|(at, it)| sources.get(&it.value) == Some(&(source, at)));
    is_copy.then(|| Box::new(move |at| source.get(at + start)) as _)
}
