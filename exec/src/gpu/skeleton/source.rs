//! Where a skeleton gets the value at a position: from kernels, or from partial results.

use std::iter;

use wakeline_kernel::ir::{self, Type, Value, Variable};
use wakeline_kernel::param::Kind;
use wakeline_kernel::{Binding, Operator, Scalar};

use super::bins::Bins;
use super::faults::Faults;
use super::signature::{Signature, ViewShape};
use super::{Blueprint, Inputs, reduce};

pub(super) struct Source<'a> {
    pub len: Value,
    pub faults: Faults,
    origin: Origin<'a>,
    operator: Option<Operator>,
}

enum Origin<'a> {
    Kernels(Kernels<'a>),
    Partials { address: Value, types: Vec<Type> },
}

impl<'a> Source<'a> {
    pub fn new(blueprint: &'a Blueprint, inputs: &mut Inputs, operator: Option<Operator>) -> Self {
        let types = operator.map(|it| it.types()).unwrap_or_default();
        let len = inputs.size();
        let (origin, kernels) = match &blueprint.kernels {
            Some(it) => (Origin::Kernels(Kernels::new(it, inputs)), it.programs.len()),
            None => (Origin::Partials { address: inputs.address(), types }, 0),
        };
        Self { len, faults: Faults::new(kernels), origin, operator }
    }

    /// The views that each workgroup keeps a copy of.
    pub fn bins(&self) -> Vec<&Bins> {
        let Origin::Kernels(kernels) = &self.origin else { return Vec::new() };
        kernels.views.iter().filter_map(|view| view.bins.as_ref()).collect()
    }

    /// The values at positions below the length.
    pub fn values(&self, positions: &[Value]) -> Vec<Vec<Value>> {
        match &self.origin {
            Origin::Kernels(kernels) => {
                let operand =
                    |value: Vec<_>| self.operator.map_or(Vec::new(), |it| it.operand(&value));
                kernels.run(positions, &self.faults).into_iter().map(operand).collect()
            }
            Origin::Partials { address, types } => {
                positions.iter().map(|&at| reduce::load_partial(*address, at, types)).collect()
            }
        }
    }

    /// Gives `take` each position from `first` in steps of `step` below `end`, with its value, in
    /// order. Up to `batch` are loaded together.
    pub fn sweep(
        &self,
        first: Value,
        end: Value,
        step: u32,
        batch: u32,
        take: impl Fn(Value, &[Value]),
    ) {
        // A kernel with loops gains nothing from a batch, and its copies are slow to compile.
        let has_loops = matches!(&self.origin, Origin::Kernels(it) if it.signature.has_loops());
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

struct Kernels<'a> {
    signature: &'a Signature,
    starts: Vec<Value>,
    /// From the last axis to the second.
    divisors: Vec<Divisor>,
    views: Vec<View>,
    /// For each kernel and each of its parameters.
    params: Vec<Vec<Param>>,
}

struct Divisor {
    extent: Value,
    reciprocal: Option<(Value, Value)>,
}

struct View {
    shape: ViewShape,
    address: Value,
    strides: Vec<Value>,
    extents: Vec<Value>,
    /// Every kernel uses only the element at its index, so that can stay in variables.
    is_cached: bool,
    bins: Option<Bins>,
}

enum Param {
    Uniform(Binding),
    View(usize),
}

impl<'a> Kernels<'a> {
    /// Reads the words that `Signature::of` wrote.
    fn new(signature: &'a Signature, inputs: &mut Inputs) -> Self {
        let rank = signature.programs[0].rank;
        let starts = (0..rank).map(|_| inputs.size()).collect();
        let divisor = |_| Divisor {
            extent: inputs.size(),
            reciprocal: signature.is_narrow.then(|| (inputs.size(), inputs.size())),
        };
        let divisors = (1..rank).map(divisor).collect();
        let mut views: Vec<_> = signature.views.iter().map(|&it| View::new(it, inputs)).collect();

        let mut passed = signature.passed.iter().map(|&at| usize::from(at));
        let params = signature.programs.iter().map(|program| {
            let params = iter::zip(program.params(), &program.analysis().usage);
            let params = params.map(|(param, usage)| {
                if param.kind == Kind::Uniform {
                    return Param::Uniform(match inputs.skip_many(param.types.len()) {
                        Some(address) => Binding::InMemory(address),
                        None => Binding::Uniform(
                            param.types.iter().map(|&ty| inputs.next(ty)).collect(),
                        ),
                    });
                }
                let at = passed.next().expect("each view was passed");
                views[at].is_cached &= match param.kind {
                    Kind::Own | Kind::OwnRead => true,
                    Kind::Slice | Kind::Cells => usage.only_at_index,
                    _ => false,
                };
                Param::View(at)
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

    /// All loads of cached elements come first and all their stores last, so that the loads overlap
    /// and a later kernel finds what an earlier one wrote in a register.
    fn run(&self, positions: &[Value], faults: &Faults) -> Vec<Vec<Value>> {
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

    fn trace(&self, index: &[Value], own: &[Option<Vec<Variable>>], faults: &Faults) -> Vec<Value> {
        let index: Vec<_> =
            index.iter().map(|coordinate| coordinate.convert(usize::TYPE)).collect();
        let bind = |param: &Param| match *param {
            Param::Uniform(ref binding) => binding.clone(),
            Param::View(at) => {
                let View { address, extents, strides, bins, .. } = &self.views[at];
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

impl View {
    fn new(shape: ViewShape, inputs: &mut Inputs) -> Self {
        let address = inputs.address();
        let mut strides: Vec<_> = (1..shape.rank).map(|_| inputs.size()).collect();
        strides.push(inputs.constant_size(1));
        let mut extent = || if shape.shows_extents { inputs.size() } else { Value::u64(u64::MAX) };
        let extents: Vec<_> = (0..shape.rank).map(|_| extent()).collect();
        let bins =
            shape.bins.map(|capacity| Bins::new(shape.scalar, capacity, address, extents[0]));
        Self { shape, address, strides, extents, is_cached: shape.matches_domain, bins }
    }

    /// The addresses of an element's parts, and how many scalars each has: as many as one access
    /// can move.
    fn parts(&self, index: &[Value]) -> (impl Iterator<Item = Value>, usize) {
        let ViewShape { scalar, scalars, .. } = self.shape;
        let steps = iter::zip(index, &self.strides).map(|(&at, &stride)| at * stride);
        let offset = steps.reduce(|a, b| a + b).expect("there is an axis");
        let first = self.address + offset.convert(Type::U64) * (scalars * scalar.size());
        let lanes = (1 << scalars.trailing_zeros()).min(16 / scalar.size());
        ((0..scalars / lanes).map(move |part| first + part * lanes * scalar.size()), lanes as usize)
    }

    fn load(&self, index: &[Value]) -> Vec<Variable> {
        let (parts, lanes) = self.parts(index);
        let load = |part| ir::load_lanes(self.shape.scalar, lanes, part, !self.shape.is_written);
        parts.flat_map(load).map(Variable::new).collect()
    }

    fn store(&self, index: &[Value], element: &[Variable]) {
        let (parts, lanes) = self.parts(index);
        for (part, scalars) in parts.zip(element.chunks(lanes)) {
            ir::store_lanes(part, &scalars.iter().map(|scalar| scalar.get()).collect::<Vec<_>>());
        }
    }
}
