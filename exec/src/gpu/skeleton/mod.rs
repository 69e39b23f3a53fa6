//! The shaders that run kernels: a loop, a reduction or a scan around their traced bodies.
//!
//! A [`Blueprint`] says all that a shader depends on, and everything else reaches it as words:
//! first the skeleton's own, then the length, then the source's.

mod bins;
mod board;
mod chain;
mod faults;
mod inputs;
mod reduce;
mod scan;
mod signature;
mod source;
mod subgroup;

pub(super) use self::chain::Chain;
pub(super) use self::signature::Signature;
pub(super) use self::{
    board::board_words, reduce::partial_bytes, scan::shared_bytes as scan_shared_bytes,
};

use wakeline_core::Result;
use wakeline_kernel::Operator;
use wakeline_kernel::ir::{self, Shader, Type, Value};

use self::bins::Bins;
use self::inputs::Inputs;
use self::source::Source;
use super::rewrite;
use super::spirv::Features;

/// How many elements a thread loads before it uses the first, to keep the memory busy.
pub(super) const BATCH: u32 = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Blueprint {
    pub skeleton: Skeleton,
    /// The kernels that give the values. Without them, the values are partial results, and the
    /// source's one word is their address.
    pub kernels: Option<Signature>,
    pub threads: u32,
    /// Whether the words are in memory, with only their address pushed.
    pub is_spilled: bool,
    pub cuts_loops: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Skeleton {
    /// Each thread takes `items` indices. No words.
    Each { items: u32 },
    /// Like `Each`, with bins for the views that the signature gives them. Word: the items for each
    /// thread.
    Binned { batch: u32 },
    /// Each workgroup joins one tile. Words: the items for each thread, the bytes between two
    /// workgroups' results, and the address of each scalar of the first workgroup's.
    Reduce(Operator),
    /// Each workgroup scans one tile. Words: the rounds of `items` for each thread, the number of
    /// tiles, the output's address, and that of the tiles' totals.
    Scan { operator: Operator, items: u32, inclusive: bool },
    /// Like `Scan`, with no dispatch before it but a `Clear` of its board. Words: the number of tiles,
    /// the output's address, and the board's.
    Chain(Chain),
    /// Each thread zeroes one word of the partial results. No words.
    Clear,
    /// Each thread moves one of a graph's fault words, and leaves zero in its place. Its source is
    /// the list of their addresses. Word: the address that they are moved to.
    MoveFaults,
}

impl Blueprint {
    pub fn build(&self, features: &Features) -> Result<Shader> {
        ir::build([self.threads, 1, 1], || {
            let is_narrow = self.kernels.as_ref().is_some_and(|kernels| kernels.is_narrow);
            let mut inputs = Inputs::new(self.is_spilled, is_narrow);
            let source = rewrite::traced(features, self.cuts_loops, || {
                Some(match self.skeleton {
                    Skeleton::Each { items } => self.each(&mut inputs, items),
                    Skeleton::Binned { batch } => self.binned(&mut inputs, batch),
                    Skeleton::Reduce(operator) => reduce::build(self, &mut inputs, operator),
                    Skeleton::Scan { operator, items, inclusive } => {
                        scan::build(self, &mut inputs, operator, items, inclusive)
                    }
                    Skeleton::Chain(chain) => chain::build(self, &mut inputs, chain),
                    Skeleton::Clear => {
                        self.clear(&mut inputs);
                        return None;
                    }
                    Skeleton::MoveFaults => {
                        self.move_faults(&mut inputs);
                        return None;
                    }
                })
            });
            let Some(source) = source else { return };
            // A scan's own loops grow with its length.
            let has_long_loops = ir::has_user_loops()
                || matches!(self.skeleton, Skeleton::Scan { .. } | Skeleton::Chain(_));
            source.faults.report(self.cuts_loops && has_long_loops);
        })
    }

    fn clear(&self, inputs: &mut Inputs) {
        let (len, first) = (inputs.size(), inputs.address());
        let at = inputs.workgroup() * self.threads + ir::local_id(0).convert(len.ty());
        ir::if_then(at.lt(len), || ir::store(first + at * 8, Value::u64(0)));
    }

    fn move_faults(&self, inputs: &mut Inputs) {
        let (moved, len, list) = (inputs.address(), inputs.size(), inputs.address());
        let at = inputs.workgroup() * self.threads + ir::local_id(0).convert(len.ty());
        ir::if_then(at.lt(len), || {
            let address = ir::load(Type::U64, list + at * 8);
            let word = ir::load(Type::U64, address);
            // The destination starts as zeros, so a sound run writes nothing over the bus.
            ir::if_then(word.differs(0), || {
                ir::store(moved + at * 8, word);
                ir::store(address, Value::u64(0));
            });
        });
    }

    fn binned(&self, inputs: &mut Inputs, batch: u32) -> Source<'_> {
        let items = inputs.size();
        let source = Source::new(self, inputs, None);
        let tile = Tile::new(self, inputs, &source, items);
        Bins::around(&source.bins(), self.threads, || {
            source.sweep(tile.start + tile.thread, tile.end, self.threads, batch, |_, _| ());
        });
        source
    }

    fn each(&self, inputs: &mut Inputs, items: u32) -> Source<'_> {
        let source = Source::new(self, inputs, None);
        let tile = Tile::new(self, inputs, &source, source.len.like(items));
        let first = tile.start + tile.thread;
        match items {
            1 => ir::if_then(first.lt(source.len), || drop(source.values(&[first]))),
            _ => source.sweep(first, tile.end, self.threads, items, |_, _| ()),
        }
        source
    }
}

/// The positions that one workgroup takes.
struct Tile {
    group: Value,
    thread: Value,
    start: Value,
    end: Value,
}

impl Tile {
    fn new(blueprint: &Blueprint, inputs: &Inputs, source: &Source<'_>, items: Value) -> Self {
        let (group, size) = (inputs.workgroup(), items * blueprint.threads);
        let (thread, start) = (ir::local_id(0).convert(group.ty()), group * size);
        Self { group, thread, start, end: (start + size).min(source.len) }
    }
}

/// Values in a workgroup's shared memory, an array for each of their scalars.
struct SharedValues(Vec<ir::Array>);

impl SharedValues {
    fn new(types: &[Type], len: u32) -> Self {
        let stored = |&ty: &Type| if ty == Type::Bool { Type::U32 } else { ty };
        Self(types.iter().map(|ty| ir::Array::shared(stored(ty), len)).collect())
    }

    fn get(&self, types: &[Type], at: Value) -> Vec<Value> {
        self.0.iter().zip(types).map(|(array, &ty)| array.get(at).convert(ty)).collect()
    }

    fn set(&self, at: Value, value: &[Value]) {
        for (array, &scalar) in self.0.iter().zip(value) {
            array.set(
                at,
                if scalar.ty() == Type::Bool { scalar.convert(Type::U32) } else { scalar },
            );
        }
    }
}

/// A value that outlives the block that sets it.
struct Accumulator(Vec<ir::Variable>);

impl Accumulator {
    fn new(initial: &[Value]) -> Self {
        Self(initial.iter().map(|&scalar| ir::Variable::new(scalar)).collect())
    }

    fn get(&self) -> Vec<Value> {
        self.0.iter().map(|variable| variable.get()).collect()
    }

    fn set(&self, value: &[Value]) {
        self.0.iter().zip(value).for_each(|(variable, &scalar)| variable.set(scalar));
    }

    fn join(&self, operator: Operator, later: &[Value]) {
        self.set(&operator.join(&self.get(), later));
    }
}
