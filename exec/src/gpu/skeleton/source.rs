//! Where a skeleton gets the value at a position: from kernels, or from partial results.

use std::iter;

use wakeline_kernel::ir::team::{self, Resource};
use wakeline_kernel::ir::{self, Type, Value, Variable};
use wakeline_kernel::param::Kind;
use wakeline_kernel::{Binding, ErasedReducer, Scalar};

use super::bins::WorkgroupBins;
use super::chunks::{Chunking, Movement};
use super::faults::FaultReporter;
use super::indices::ShaderDomain;
use super::inputs::{Inputs, below_2_to_31};
use super::segments::segment;
use super::signature::{Signature, ViewShape, can_cache};
use super::span::Span;
use super::spec::ShaderSpec;
use super::values::load_partial;
use crate::gpu::tuning;

pub(super) struct ValueSource<'a> {
    pub len: Value,
    pub faults: FaultReporter,
    origin: Origin<'a>,
    operator: Option<ErasedReducer>,
}

enum Origin<'a> {
    FusedKernels(FusedKernels<'a>),
    Partials { address: Value, types: Vec<Type> },
}

impl<'a> ValueSource<'a> {
    pub fn new(spec: &'a ShaderSpec, inputs: &mut Inputs, operator: Option<ErasedReducer>) -> Self {
        let types = operator.map(|it| it.types()).unwrap_or_default();
        inputs.specialise(spec.kernels.as_ref().map_or(&[], |it| it.facts));
        let len = inputs.extent();
        let (origin, kernels) = match &spec.kernels {
            Some(it) => (Origin::FusedKernels(FusedKernels::new(it, inputs)), it.programs.len()),
            None => (Origin::Partials { address: inputs.address(), types }, 0),
        };
        Self { len, faults: FaultReporter::new(kernels), origin, operator }
    }

    /// The workgroup's own copies of views.
    pub fn bins(&self) -> Vec<&WorkgroupBins> {
        let Origin::FusedKernels(kernels) = &self.origin else { return Vec::new() };
        kernels.views.iter().filter_map(|view| view.bins.as_ref()).collect()
    }

    /// The values at positions below the length.
    pub fn values(&self, positions: &[Value]) -> Vec<Vec<Value>> {
        match &self.origin {
            Origin::FusedKernels(kernels) => {
                self.operands(kernels.run(kernels.indices(positions), None, &self.faults))
            }
            Origin::Partials { address, types } => {
                positions.iter().map(|&at| load_partial(*address, at, types)).collect()
            }
        }
    }

    fn kernels(&self) -> &FusedKernels<'a> {
        let Origin::FusedKernels(kernels) = &self.origin else {
            panic!("partial results have no indices")
        };
        kernels
    }

    pub fn domain(&self) -> &ShaderDomain {
        &self.kernels().domain
    }

    /// Runs the kernels at an index of the domain.
    pub fn run_at(&self, index: Vec<Value>) {
        self.kernels().run(vec![index], None, &self.faults);
    }

    fn operands(&self, values: Vec<Vec<Value>>) -> Vec<Vec<Value>> {
        let operand = |value: &Vec<_>| self.operator.map_or(Vec::new(), |it| it.operand(value));
        values.iter().map(operand).collect()
    }

    /// Calls `take` with the value at each of this thread's positions in a tile. Neighbouring
    /// threads take neighbouring positions, or runs of them.
    pub fn sweep_tile(&self, tile: &Tile, threads: u32, batch: u32, take: impl Fn(&[Value])) {
        let sweep = |start, batch| {
            self.sweep(start + tile.thread, tile.end, threads, batch, |_, value| take(value))
        };
        let Origin::FusedKernels(kernels) = &self.origin else { return sweep(tile.start, batch) };
        let Some(chunking) = kernels.signature.chunking else { return sweep(tile.start, batch) };
        let next = Variable::new(tile.start);
        ir::repeat(|| {
            let (start, len) = (next.get(), threads * chunking.items());
            ir::break_if((start + len).gt(tile.end));
            let firsts =
                (0..chunking.runs).map(|at| start + (tile.thread + at * threads) * chunking.run);
            let positions: Vec<_> =
                firsts.flat_map(|first| (0..chunking.run).map(move |at| first + at)).collect();
            let chunk = Chunk { chunking, start, threads };
            let values = kernels.run(kernels.indices(&positions), Some(chunk), &self.faults);
            self.operands(values).iter().for_each(|value| take(value));
            next.set(start + len);
        });
        sweep(next.get(), 1);
    }

    /// Calls `take` in order for each position from `first` to below `end`, in steps of `step`,
    /// with its value. Up to `batch` values are loaded together.
    pub fn sweep(
        &self,
        first: Value,
        end: Value,
        step: u32,
        batch: u32,
        take: impl Fn(Value, &[Value]),
    ) {
        let batch = match &self.origin {
            Origin::FusedKernels(kernels) => match kernels.signature.load_batch() {
                tuning::LOAD_BATCH => batch,
                fewer => fewer.min(batch),
            },
            Origin::Partials { .. } => batch,
        };
        let batches = (batch > 1).then_some(batch);
        let next = Variable::new(first);
        for batch in batches.into_iter().chain([1]) {
            ir::repeat(|| {
                let first = next.get();
                let positions: Vec<_> = (0..batch).map(|item| first + item * step).collect();
                ir::break_if(positions[positions.len() - 1].ge(end));
                for (&position, value) in iter::zip(&positions, self.values(&positions)) {
                    take(position, &value);
                }
                next.set(first + batch * step);
            });
        }
    }
}

struct FusedKernels<'a> {
    signature: &'a Signature,
    domain: ShaderDomain,
    views: Vec<ShaderView>,
    /// For each kernel and each of its parameters.
    params: Vec<Vec<ShaderParam>>,
}

struct ShaderView {
    shape: ViewShape,
    address: Value,
    strides: Vec<Value>,
    extents: Vec<Value>,
    /// Whether every kernel uses only the element at its index, which can then stay in variables.
    is_cached: bool,
    bins: Option<WorkgroupBins>,
}

enum ShaderParam {
    /// A binding that is the same for every index.
    Uniform(Binding),
    View(usize),
    /// A view, and the extents of a full tile.
    Tile(usize, Vec<Value>),
    /// `verdict` is the address of the verdict on all the offsets, if the values are written.
    Segment {
        name: String,
        values: usize,
        offsets: usize,
        is_written: bool,
        verdict: Option<Value>,
    },
}

impl<'a> FusedKernels<'a> {
    /// Reads the words that `Signature::of` wrote.
    fn new(signature: &'a Signature, inputs: &mut Inputs) -> Self {
        let domain = ShaderDomain::new(signature.domain, signature.is_narrow, inputs);
        let mut views: Vec<_> =
            signature.views.iter().map(|&it| ShaderView::new(it, inputs)).collect();

        let mut passed = signature.passed.iter().map(|&at| usize::from(at));
        let mut tile_extents = signature.tile_extents.iter().copied().map(Value::u64);
        let params = signature.programs.iter().map(|program| {
            let params = iter::zip(program.params(), &program.analysis().usage);
            let params = params.map(|(param, usage)| {
                if param.kind == Kind::TeamParam {
                    return ShaderParam::Uniform(Binding::Team);
                }
                if param.kind == Kind::Uniform {
                    return ShaderParam::Uniform(match inputs.skip_many(param.types.len()) {
                        Some(address) => Binding::InMemory(address),
                        None => Binding::Uniform(
                            param.types.iter().map(|&ty| inputs.next(ty)).collect(),
                        ),
                    });
                }
                let at = passed.next().expect("each view was passed");
                views[at].is_cached &= can_cache(param.kind, *usage);
                if param.kind == Kind::TileParam {
                    // The extents are among the words too, but constants make faster code.
                    (0..param.words()).for_each(|_| _ = inputs.size());
                    return ShaderParam::Tile(at, tile_extents.by_ref().take(param.rank).collect());
                }
                if param.kind.is_segment() {
                    let offsets = passed.next().expect("a segment has offsets");
                    views[offsets].is_cached = false;
                    return ShaderParam::Segment {
                        name: param.name.into(),
                        values: at,
                        offsets,
                        is_written: param.kind.is_written(),
                        verdict: None,
                    };
                }
                ShaderParam::View(at)
            });
            params.collect()
        });
        let mut params: Vec<Vec<_>> = params.collect();
        // The planner puts the verdicts after all the kernels' words.
        for param in params.iter_mut().flatten() {
            if let ShaderParam::Segment { is_written, verdict, .. } = param {
                *verdict = is_written.then(|| inputs.address());
            }
        }
        Self { signature, domain, params, views }
    }

    fn indices(&self, positions: &[Value]) -> Vec<Vec<Value>> {
        positions.iter().map(|&position| self.domain.index(position)).collect()
    }

    /// Runs the kernels at each index, and returns the last kernel's values. All loads of cached
    /// elements come first and all their stores last. So the loads overlap, and a later kernel
    /// finds in a register what an earlier one wrote.
    fn run(
        &self,
        indices: Vec<Vec<Value>>,
        chunk: Option<Chunk>,
        faults: &FaultReporter,
    ) -> Vec<Vec<Value>> {
        // A team that has no index still passes here, if it shares a subgroup with one that has.
        if !self.signature.programs[0].has_team {
            indices.iter().for_each(|index| self.domain.assume_inside(index));
        }
        let run = chunk.map_or(1, |it| it.chunking.run);
        let mut elements = vec![vec![None; self.views.len()]; indices.len()];
        for (at, view) in self.views.iter().enumerate().filter(|(_, view)| view.is_cached) {
            let load =
                |span: Span| span.load(!view.shape.is_written).into_iter().map(Variable::new);
            let load_all = || Vec::from_iter(view.spans(&indices, run).flat_map(load));
            let scalars = match view.shape.is_written {
                true => team::read_by_all(Resource::OwnElements, load_all),
                false => load_all(),
            };
            for (own, scalars) in
                iter::zip(&mut elements, scalars.chunks(scalars.len() / indices.len()))
            {
                own[at] = Some(scalars.to_vec());
            }
        }
        let values = iter::zip(&indices, &elements).map(|(at, own)| self.trace(at, own, faults));
        let values = values.collect();
        for (at, view) in
            self.views.iter().enumerate().filter(|(_, it)| it.is_cached && it.shape.is_written)
        {
            let spans: Vec<_> = view.spans(&indices, run).collect();
            let scalars: Vec<_> =
                elements.iter().flat_map(|own| &own[at]).flatten().map(|it| it.get()).collect();
            let scalars: Vec<_> = scalars.chunks(scalars.len() / spans.len()).collect();
            match chunk.filter(|_| view.shape.movement == Movement::Staged) {
                Some(Chunk { chunking, start, threads }) => {
                    let first = (
                        view.element(&self.domain.index(start)).address,
                        view.shape.element.size(),
                    );
                    chunking.store_staged(first, threads, |at, words| {
                        spans[at].packed(scalars[at], words)
                    });
                }
                None => team::write_once(Resource::OwnElements, || {
                    iter::zip(spans, scalars).for_each(|(span, scalars)| span.store(scalars));
                }),
            }
        }
        values
    }

    fn trace(
        &self,
        index: &[Value],
        own: &[Option<Vec<Variable>>],
        faults: &FaultReporter,
    ) -> Vec<Value> {
        let whole = |at: usize| {
            let ShaderView { address, extents, strides, bins, shape, .. } = &self.views[at];
            let sums = bins.as_ref().map(|bins| bins.sums);
            let (extents, strides) = (extents.clone(), strides.clone());
            let (own, colour_steps) = (own[at].clone(), self.domain.steps.clone());
            let (address, margin) = (*address, shape.margin);
            let has_other_writers = shape.is_written && self.params.len() > 1;
            Binding::View {
                address,
                extents,
                strides,
                own,
                sums,
                colour_steps,
                margin,
                has_other_writers,
            }
        };
        let bind = |param: &ShaderParam| match *param {
            ShaderParam::Uniform(ref binding) => binding.clone(),
            ShaderParam::View(at) => whole(at),
            ShaderParam::Tile(at, ref extents) => {
                Binding::Tile { view: Box::new(whole(at)), extents: extents.clone() }
            }
            ShaderParam::Segment { ref name, values, offsets, verdict, .. } => {
                let (values, offsets) = (&self.views[values], &self.views[offsets]);
                let offsets =
                    [index[0], index[0] + 1].map(|at| offsets.element(&[at]).load(true)[0]);
                let [start, len] = segment(name, offsets, values.extents[0], verdict);
                let (address, strides) = (values.element(&[start]).address, values.strides.clone());
                let (own, sums, colour_steps) = (None, None, None);
                Binding::View {
                    address,
                    extents: vec![len],
                    strides,
                    own,
                    sums,
                    colour_steps,
                    margin: None,
                    has_other_writers: false,
                }
            }
        };
        let index: Vec<_> =
            index.iter().map(|coordinate| coordinate.convert(usize::TYPE)).collect();
        let mut value = Vec::new();
        for (at, (program, params)) in iter::zip(&self.signature.programs, &self.params).enumerate()
        {
            faults.enter(at);
            value = program.trace(&index, &params.iter().map(bind).collect::<Vec<_>>());
        }
        value
    }
}

impl ShaderView {
    fn new(shape: ViewShape, inputs: &mut Inputs) -> Self {
        let address = inputs.address();
        let mut strides: Vec<_> = (1..shape.rank).map(|_| inputs.extent()).collect();
        strides
            .insert(if shape.is_column_major { 0 } else { strides.len() }, inputs.constant_size(1));
        let mut extent =
            || if shape.shows_extents { inputs.extent() } else { Value::u64(u64::MAX) };
        let extents: Vec<_> = (0..shape.rank).map(|_| extent()).collect();
        let len = || extents[1..].iter().fold(extents[0], |len, &extent| len * extent);
        let bins = Option::zip(shape.element.scalar(), shape.bins)
            .map(|(scalar, capacity)| WorkgroupBins::new(scalar, capacity, address, len()));
        Self { shape, address, strides, extents, is_cached: shape.matches_domain, bins }
    }

    fn element(&self, index: &[Value]) -> Span {
        let steps = iter::zip(index, &self.strides).map(|(&at, &stride)| at * stride);
        let position = steps.reduce(|a, b| a + b).expect("there is an axis");
        Span::element(self.shape.element, self.address, position)
    }

    /// The elements at these indices, which come in runs of this length. Each address is computed
    /// only when it is asked for: with all of them ahead of the loads, NVIDIA's long scan is 10% slower.
    fn spans(&self, indices: &[Vec<Value>], run: u32) -> impl Iterator<Item = Span> {
        let run = if self.shape.movement == Movement::ByElement { 1 } else { run };
        let span =
            move |index: &Vec<_>| Span::new(self.shape.element, run, self.element(index).address);
        indices.iter().step_by(run as usize).map(span)
    }
}

/// The [chunk](super::chunks) that starts at the position `start`.
#[derive(Clone, Copy)]
struct Chunk {
    chunking: Chunking,
    start: Value,
    threads: u32,
}

/// The positions that one workgroup takes.
pub(super) struct Tile {
    pub(super) group: Value,
    pub(super) thread: Value,
    pub(super) start: Value,
    pub(super) end: Value,
}

impl Tile {
    pub(super) fn new(
        spec: &ShaderSpec,
        inputs: &Inputs,
        source: &ValueSource<'_>,
        items: Value,
    ) -> Self {
        let (group, size) = (inputs.workgroup(), items * spec.threads);
        let (thread, start) = (ir::local_id(0).convert(group.ty()), below_2_to_31(group * size));
        Self { group, thread, start, end: (start + size).min(source.len) }
    }
}
