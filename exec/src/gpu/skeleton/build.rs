//! Builds the shader for a specification. The simple skeletons are here too.

use wakeline_core::Result;
use wakeline_kernel::ErasedReducer;
use wakeline_kernel::ir::team::{self, Resource, TeamShape};
use wakeline_kernel::ir::{self, Shader, Type, Value, Variable};
use wakeline_kernel::passes::{self, Surroundings};

use super::bins::WorkgroupBins;
use super::inputs::Inputs;
use super::source::{Tile, ValueSource};
use super::spec::{ShaderSpec, Skeleton};
use super::values::store_partial;
use super::{patches, reduce, scan, segments, single_pass_scan};
use crate::gpu::limits::Features;
use crate::gpu::rewrite;

impl ShaderSpec {
    pub fn build(&self, features: &Features) -> Result<Shader> {
        ir::build([self.threads, 1, 1], || {
            let is_narrow = self.kernels.as_ref().is_some_and(|kernels| kernels.is_narrow);
            let mut inputs = Inputs::new(self.is_spilled, is_narrow);
            let source = rewrite::traced(features, self.truncates_loops, || {
                ir::open_block();
                let (source, index_loops) = self.trace(&mut inputs).unzip();
                let block = ir::close_block();
                ir::append(match &source {
                    Some(source) if self.kernels.is_some() => {
                        let (read_later, index_loops) =
                            (source.faults.variables(), index_loops.unwrap_or_default());
                        passes::optimise(block, &Surroundings { read_later, index_loops })
                    }
                    _ => block,
                });
                source
            });
            let Some(source) = source else { return };
            // A scan's own loops grow with its length, so a driver may end them early too.
            let has_long_loops = ir::has_user_loops()
                || matches!(self.skeleton, Skeleton::Scan(_) | Skeleton::SinglePassScan(_));
            source.faults.report(self.truncates_loops && has_long_loops);
        })
    }

    /// Records the skeleton. If it has values, this returns their source, and the counters of its loops
    /// over indices that can run in step.
    fn trace(&self, inputs: &mut Inputs) -> Option<(ValueSource<'_>, Vec<Variable>)> {
        let source = match self.skeleton {
            Skeleton::Each { items } => self.each(inputs, items),
            Skeleton::Patches(shape) => return Some(patches::build(self, inputs, shape)),
            Skeleton::Binned { batch } => self.binned(inputs, batch),
            Skeleton::Teams(shape, operator) => self.teams(inputs, shape, operator),
            Skeleton::Reduce(operator) => reduce::build(self, inputs, operator),
            Skeleton::Scan(shape) => scan::build(self, inputs, shape),
            Skeleton::SinglePassScan(options) => single_pass_scan::build(self, inputs, options),
            Skeleton::Clear => {
                self.clear(inputs);
                return None;
            }
            Skeleton::CheckOffsets(ty) => {
                segments::check_offsets(inputs, self.threads, ty);
                return None;
            }
            Skeleton::Sort(step) => {
                super::sort::build(step, inputs, self.threads);
                return None;
            }
            Skeleton::MoveFaults => {
                self.move_faults(inputs);
                return None;
            }
        };
        Some((source, Vec::new()))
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
            // The destination starts as zeros, so a run with no fault writes nothing over the bus.
            ir::if_then(word.differs(0), || {
                ir::store(moved + at * 8, word);
                ir::store(address, Value::u64(0));
            });
        });
    }

    fn binned(&self, inputs: &mut Inputs, batch: u32) -> ValueSource<'_> {
        let items = inputs.size();
        let source = ValueSource::new(self, inputs, None);
        let tile = Tile::new(self, inputs, &source, items);
        WorkgroupBins::around(&source.bins(), self.threads, || {
            source.sweep_tile(&tile, self.threads, batch, |_| ());
        });
        source
    }

    fn teams(
        &self,
        inputs: &mut Inputs,
        shape: TeamShape,
        operator: Option<ErasedReducer>,
    ) -> ValueSource<'_> {
        let partials = inputs.address();
        let source = ValueSource::new(self, inputs, operator);
        let program = self.kernels.as_ref().expect("teams run a kernel").programs[0];
        let first = inputs.workgroup() * shape.teams;
        team::run(shape, &program.analysis().team, source.len - first, |team| {
            let value = &source.values(&[first + team])[0];
            team::write_once(Resource::Result, || store_partial(partials, first + team, value));
        });
        source
    }

    fn each(&self, inputs: &mut Inputs, items: u32) -> ValueSource<'_> {
        let source = ValueSource::new(self, inputs, None);
        let tile = Tile::new(self, inputs, &source, source.len.like(items));
        let first = tile.start + tile.thread;
        match items {
            1 if self.kernels.as_ref().is_none_or(|it| it.chunking.is_none()) => {
                ir::if_then(first.lt(source.len), || drop(source.values(&[first])))
            }
            _ => source.sweep_tile(&tile, self.threads, items, |_| ()),
        }
        source
    }
}
