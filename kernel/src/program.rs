//! Kernels and reducers with their types erased, as the GPU space traces them.

use std::any::TypeId;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{PoisonError, RwLock};

use wakeline_core::Result;

use super::checked::{Checked, OVERFLOW, is_checked};
use super::ir::{self, Shader, Type, Value, Variable};
use super::param::{Description, Kind, Param};
use super::twin::{Arguments, Binding, Usage, Val};
use super::{Body, Data, Index, Reducer, constants};

/// A kernel's code. Two are equal if they are the same kernel with the same generic arguments.
#[derive(Debug, Clone, Copy)]
pub struct Program {
    pub id: TypeId,
    pub name: &'static str,
    pub param_names: &'static [&'static str],
    /// The rank of the index.
    pub rank: usize,
    describe: fn(&mut Vec<Description>),
    trace: fn(&mut Arguments) -> Vec<Value>,
}

impl Program {
    pub const fn of<B: Body>() -> Self {
        Self {
            id: TypeId::of::<B>(),
            name: B::NAME,
            param_names: B::PARAM_NAMES,
            rank: B::Index::RANK,
            describe: B::Params::describe,
            trace: |arguments| B::trace(arguments).values(),
        }
    }

    pub fn params(&self) -> Vec<Description> {
        let mut params = Vec::new();
        (self.describe)(&mut params);
        params
    }

    /// Appends the body, for one index, to the shader being built, and gives what it returns.
    pub fn trace(&self, index: &[Value], bindings: &[Binding]) -> Vec<Value> {
        (self.trace)(&mut Arguments::new(self.param_names, &self.params(), index, bindings))
    }

    /// What tracing the body shows, worked out once per process.
    pub fn analysis(&self) -> &'static Analysis {
        remembered(self.id, || self.analyze())
    }

    fn analyze(&self) -> Analysis {
        let mut usage = Vec::new();
        let traced = ir::build([1; 3], || {
            let unknown = |ty| Variable::unset(ty).get();
            let sizes = |rank| (0..rank).map(|_| unknown(Type::U64)).collect::<Vec<_>>();
            let params = self.params();
            let bind = |param: &Description| match param.kind {
                Kind::Uniform => {
                    Binding::Uniform(param.types.iter().map(|&ty| unknown(ty)).collect())
                }
                _ => Binding::View {
                    address: unknown(Type::U64),
                    extents: sizes(param.rank),
                    strides: sizes(param.rank),
                    own: None,
                    sums: None,
                },
            };
            let bindings: Vec<_> = params.iter().map(bind).collect();
            let mut arguments =
                Arguments::new(self.param_names, &params, &sizes(self.rank), &bindings);
            (self.trace)(&mut arguments);
            usage = arguments.usage();
        });
        Analysis::of(traced, usage)
    }
}

fn remembered(id: TypeId, analyze: impl FnOnce() -> Analysis) -> &'static Analysis {
    thread_local! {
        /// Building a graph asks several times for each node.
        static LATEST: Cell<Option<(TypeId, &'static Analysis)>> = const { Cell::new(None) };
    }
    let latest = LATEST.get().filter(|(latest, _)| *latest == id);
    let latest = latest.unwrap_or_else(|| (id, shared(id, analyze)));
    LATEST.set(Some(latest));
    latest.1
}

fn shared(id: TypeId, analyze: impl FnOnce() -> Analysis) -> &'static Analysis {
    static KNOWN: RwLock<BTreeMap<TypeId, &Analysis>> = RwLock::new(BTreeMap::new());
    if let Some(known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
        return known;
    }
    let analysis = analyze();
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    known.entry(id).or_insert_with(|| Box::leak(Box::new(analysis)))
}

/// What a kernel's body, or a reducer's join, does.
#[derive(Debug)]
pub struct Analysis {
    /// One for each parameter.
    pub usage: Vec<Usage>,
    pub has_loops: bool,
    /// It has no loops and few operations, so a shader can hold many copies.
    pub is_small: bool,
}

impl Analysis {
    fn of(traced: Result<Shader>, usage: Vec<Usage>) -> Self {
        const FEW_OPERATIONS: u32 = 200;
        match traced {
            Ok(Shader { has_user_loops: has_loops, values, .. }) => {
                Self { usage, has_loops, is_small: !has_loops && values <= FEW_OPERATIONS }
            }
            // The GPU reports the refusal at launch. The CPU runs the kernel, and assumes nothing.
            Err(_) => Self {
                usage: vec![Usage::default(); usage.len()],
                has_loops: true,
                is_small: false,
            },
        }
    }
}

/// A reducer for one type. Two are equal if both of those are.
#[derive(Debug, Clone, Copy)]
pub struct Operator {
    pub id: TypeId,
    pub commutative: bool,
    /// It joins pairs of a kernel's value and its excess.
    is_checked: bool,
    identity: fn() -> Vec<Value>,
    join: fn(&[Value], &[Value]) -> Vec<Value>,
}

impl Operator {
    pub const fn of<R: Reducer<T>, T: Data>() -> Self {
        if is_checked::<R, T>() {
            Self { is_checked: true, ..Self::unchecked::<Checked<R>, (T, T)>() }
        } else {
            Self::unchecked::<R, T>()
        }
    }

    const fn unchecked<R: Reducer<T>, T: Data>() -> Self {
        Self {
            id: TypeId::of::<(R, T)>(),
            commutative: R::COMMUTATIVE,
            is_checked: false,
            identity: || constants(&R::identity()),
            join: |a, b| R::trace_join(Val::of(a), Val::of(b)).values(),
        }
    }

    /// Constants, so no shader need be under construction.
    pub fn identity(&self) -> Vec<Value> {
        (self.identity)()
    }

    pub fn types(&self) -> Vec<Type> {
        self.identity().into_iter().map(Value::ty).collect()
    }

    pub fn analysis(&self) -> &'static Analysis {
        let unknown =
            || Vec::from_iter(self.types().into_iter().map(|ty| Variable::unset(ty).get()));
        let trace = || drop(self.join(&unknown(), &unknown()));
        remembered(self.id, || Analysis::of(ir::build([1; 3], trace), Vec::new()))
    }

    /// How many of the scalars that it joins make up a result. They come first.
    pub fn result_len(&self) -> usize {
        self.identity().len() >> u32::from(self.is_checked)
    }

    /// A kernel's value in the form that is joined.
    pub fn operand(&self, value: &[Value]) -> Vec<Value> {
        [value, &self.identity()[value.len()..]].concat()
    }

    /// The result that a join stands for. It faults if that has overflowed.
    pub fn result(&self, mut joined: Vec<Value>) -> Vec<Value> {
        for excess in joined.split_off(self.result_len()) {
            ir::require(excess.equals(excess.like(0)), OVERFLOW);
        }
        joined
    }

    /// Appends the join of `a` and `b` to the shader being built.
    pub fn join(&self, a: &[Value], b: &[Value]) -> Vec<Value> {
        (self.join)(a, b)
    }
}

macro_rules! compared_by_id {
    ($($Erased:ty)*) => {$(
        impl PartialEq for $Erased {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id
            }
        }

        impl Eq for $Erased {}

        impl Hash for $Erased {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.id.hash(state);
            }
        }
    )*};
}
compared_by_id!(Program Operator);
