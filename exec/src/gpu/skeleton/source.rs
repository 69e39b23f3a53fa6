//! Where a skeleton gets the value at a position: from kernels, or from partial results.

use std::iter;

use wakeline_kernel::ir::{self, Type, Value, Variable};
use wakeline_kernel::param::Kind;
use wakeline_kernel::{Binding, ErasedReducer, Scalar};

use super::bins::WorkgroupBins;
use super::faults::FaultReporter;
use super::inputs::Inputs;
use super::signature::{Signature, ViewShape};
use super::span::Span;
use super::spec::ShaderSpec;
use super::values::load_partial;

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
        let len = inputs.size();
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
                let operand =
                    |value: Vec<_>| self.operator.map_or(Vec::new(), |it| it.operand(&value));
                kernels.run(positions, &self.faults).into_iter().map(operand).collect()
            }
            Origin::Partials { address, types } => {
                positions.iter().map(|&at| load_partial(*address, at, types)).collect()
            }
        }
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
        // A kernel with loops gains nothing from a batch, and its copies are slow to compile.
        let has_loops =
            matches!(&self.origin, Origin::FusedKernels(it) if it.signature.has_loops());
        let batches = (batch > 1 && !has_loops).then_some(batch);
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
    starts: Vec<Value>,
    /// The domain's extents from the last axis to the second, which turn a position into an index.
    divisors: Vec<Divisor>,
    views: Vec<ShaderView>,
    /// For each kernel and each of its parameters.
    params: Vec<Vec<ShaderParam>>,
}

struct Divisor {
    extent: Value,
    reciprocal: Option<(Value, Value)>,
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
    Uniform(Binding),
    View(usize),
}

impl<'a> FusedKernels<'a> {
    /// Reads the words that `Signature::of` wrote.
    fn new(signature: &'a Signature, inputs: &mut Inputs) -> Self {
        let rank = signature.programs[0].rank;
        let starts = (0..rank).map(|_| inputs.size()).collect();
        let divisor = |_| Divisor {
            extent: inputs.size(),
            reciprocal: signature.is_narrow.then(|| (inputs.size(), inputs.size())),
        };
        let divisors = (1..rank).map(divisor).collect();
        let mut views: Vec<_> =
            signature.views.iter().map(|&it| ShaderView::new(it, inputs)).collect();

        let mut passed = signature.passed.iter().map(|&at| usize::from(at));
        let params = signature.programs.iter().map(|program| {
            let params = iter::zip(program.params(), &program.analysis().usage);
            let params = params.map(|(param, usage)| {
                if param.kind == Kind::Uniform {
                    return ShaderParam::Uniform(match inputs.skip_many(param.types.len()) {
                        Some(address) => Binding::InMemory(address),
                        None => Binding::Uniform(
                            param.types.iter().map(|&ty| inputs.next(ty)).collect(),
                        ),
                    });
                }
                let at = passed.next().expect("each view was passed");
                views[at].is_cached &= match param.kind {
                    Kind::ElementMut | Kind::ElementRef => true,
                    Kind::Slice | Kind::GridParam => usage.only_at_index,
                    _ => false,
                };
                ShaderParam::View(at)
            });
            params.collect()
        });
        Self { signature, starts, divisors, params: params.collect(), views }
    }

    fn index(&self, position: Value) -> Vec<Value> {
        let (mut rest, mut offsets) = (position, Vec::new());
        for divisor in &self.divisors {
            let quotient = divisor.divide(rest);
            offsets.push(rest - quotient * divisor.extent);
            rest = quotient;
        }
        offsets.push(rest);
        iter::zip(&self.starts, offsets.into_iter().rev()).map(|(&start, it)| start + it).collect()
    }

    /// Runs the kernels at each position, and returns the last kernel's values. All loads of cached
    /// elements come first and all their stores last. So the loads overlap, and a later kernel
    /// finds in a register what an earlier one wrote.
    fn run(&self, positions: &[Value], faults: &FaultReporter) -> Vec<Vec<Value>> {
        let indices: Vec<_> = positions.iter().map(|&position| self.index(position)).collect();
        let load = |index: &Vec<Value>| -> Vec<_> {
            self.views.iter().map(|view| view.is_cached.then(|| view.load(index))).collect()
        };
        let elements: Vec<_> = indices.iter().map(load).collect();
        let values = iter::zip(&indices, &elements).map(|(at, own)| self.trace(at, own, faults));
        let values = values.collect();
        for (index, own) in iter::zip(&indices, &elements) {
            for (view, own) in iter::zip(&self.views, own).filter(|(view, _)| view.shape.is_written)
            {
                own.iter().for_each(|own| view.store(index, own));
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
        let index: Vec<_> =
            index.iter().map(|coordinate| coordinate.convert(usize::TYPE)).collect();
        let bind = |param: &ShaderParam| match *param {
            ShaderParam::Uniform(ref binding) => binding.clone(),
            ShaderParam::View(at) => {
                let ShaderView { address, extents, strides, bins, .. } = &self.views[at];
                let sums = bins.as_ref().map(|bins| bins.sums);
                let (extents, strides) = (extents.clone(), strides.clone());
                Binding::View { address: *address, extents, strides, own: own[at].clone(), sums }
            }
        };
        let mut value = Vec::new();
        for (at, (program, params)) in iter::zip(&self.signature.programs, &self.params).enumerate()
        {
            faults.enter(at);
            value = program.trace(&index, &params.iter().map(bind).collect::<Vec<_>>());
        }
        value
    }
}

impl Divisor {
    fn divide(&self, number: Value) -> Value {
        let Some((factor, shift)) = self.reciprocal else { return number / self.extent };
        ((number.convert(Type::U64) * factor.convert(Type::U64)) >> shift).convert(Type::U32)
    }
}

impl ShaderView {
    fn new(shape: ViewShape, inputs: &mut Inputs) -> Self {
        let address = inputs.address();
        let mut strides: Vec<_> = (1..shape.rank).map(|_| inputs.size()).collect();
        strides.push(inputs.constant_size(1));
        let mut extent = || if shape.shows_extents { inputs.size() } else { Value::u64(u64::MAX) };
        let extents: Vec<_> = (0..shape.rank).map(|_| extent()).collect();
        let bins = Option::zip(shape.element.scalar(), shape.bins)
            .map(|(scalar, capacity)| WorkgroupBins::new(scalar, capacity, address, extents[0]));
        Self { shape, address, strides, extents, is_cached: shape.matches_domain, bins }
    }

    fn element(&self, index: &[Value]) -> Span {
        let steps = iter::zip(index, &self.strides).map(|(&at, &stride)| at * stride);
        let position = steps.reduce(|a, b| a + b).expect("there is an axis");
        Span::element(self.shape.element, self.address, position)
    }

    fn load(&self, index: &[Value]) -> Vec<Variable> {
        self.element(index).load(!self.shape.is_written).into_iter().map(Variable::new).collect()
    }

    fn store(&self, index: &[Value], element: &[Variable]) {
        self.element(index).store(&element.iter().map(|scalar| scalar.get()).collect::<Vec<_>>());
    }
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
        let (thread, start) = (ir::local_id(0).convert(group.ty()), group * size);
        Self { group, thread, start, end: (start + size).min(source.len) }
    }
}
