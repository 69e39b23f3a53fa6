//! Kernels and reducers with their types erased, as the GPU space traces them.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use crate::analysis::{Analysis, cached};
use crate::checked::{Checked, OVERFLOW, is_checked};
use crate::data::{Data, constants};
use crate::ir::{self, Type, Value, Variable};
use crate::param::{Description, Kind, Param};
use crate::twin::{Arguments, Val};
use crate::{Binding, Body, Index, Reducer};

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
        cached(self.id, || self.analyze())
    }

    fn analyze(&self) -> Analysis {
        let mut usage = Vec::new();
        let traced = ir::build([1; 3], || {
            let sizes = |rank| unknowns(&vec![Type::U64; rank]);
            let params = self.params();
            let bind = |param: &Description| match param.kind {
                Kind::Uniform => Binding::Uniform(unknowns(&param.types)),
                _ => Binding::View {
                    address: sizes(1)[0],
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
        let trace = || drop(self.join(&unknowns(&self.types()), &unknowns(&self.types())));
        cached(self.id, || Analysis::of(ir::build([1; 3], trace), Vec::new()))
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

/// Values of these types that the builder knows nothing about, and so cannot fold.
fn unknowns(types: &[Type]) -> Vec<Value> {
    types.iter().map(|&ty| Variable::unset(ty).get()).collect()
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
