//! Kernels and reducers with their types erased, so that the code that builds shaders need not be
//! generic.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use crate::analysis::{Analysis, cached};
use crate::checked::{Checked, OVERFLOW, is_checked};
use crate::data::{Data, constants};
use crate::ir::team::{self, Survey};
use crate::ir::{self, Type, Value, Variable};
use crate::param::{Description, Kind, Names, Param};
use crate::twin::{Arguments, Val};
use crate::{Binding, Body, Index, Reducer, Usage};

/// A kernel's code, with its types erased. Two are equal if they are the same kernel with the same
/// generic arguments.
#[derive(Debug, Clone, Copy)]
pub struct Program {
    /// Identifies the kernel and its generic arguments.
    pub id: TypeId,
    /// The function's name.
    pub name: &'static str,
    /// The names of the parameters after the index.
    param_names: &'static [&'static str],
    /// The rank of the index.
    pub rank: usize,
    /// Whether the kernel takes a team.
    pub has_team: bool,
    describe: fn(&mut Names, &mut Vec<Description>),
    trace: fn(&mut Arguments) -> Vec<Value>,
}

impl Program {
    /// The program of the kernel `B`.
    pub const fn of<B: Body>() -> Self {
        Self {
            id: TypeId::of::<B>(),
            name: B::NAME,
            param_names: B::PARAM_NAMES,
            rank: B::Index::RANK,
            has_team: B::Params::HAS_TEAM,
            describe: B::Params::describe,
            trace: |arguments| B::trace(arguments).values(),
        }
    }

    /// How the kernel takes each parameter after the index.
    pub fn params(&self) -> Vec<Description> {
        let mut params = Vec::new();
        (self.describe)(&mut self.param_names.iter(), &mut params);
        params
    }

    /// Appends the kernel's body, for one index, to the shader being built. Returns the scalars of
    /// its result.
    pub fn trace(&self, index: &[Value], bindings: &[Binding]) -> Vec<Value> {
        (self.trace)(&mut Arguments::new(&self.params(), index, bindings))
    }

    /// What tracing the body reveals. It is worked out once for each process.
    pub fn analysis(&self) -> &'static Analysis {
        cached(self.id, || self.analyze())
    }

    fn analyze(&self) -> Analysis {
        let (mut found, mut index) = (Default::default(), Vec::new());
        let traced = ir::build([1; 3], || {
            index = unknowns(&vec![Type::U64; self.rank]);
            found = self.trace_at(&index, |_| None);
        });
        let are_integers = |param: Description| match param.kind {
            Kind::Uniform => param.types.iter().map(|ty| !ty.is_float()).collect(),
            _ => vec![false; param.words()],
        };
        Analysis::of(
            traced,
            found,
            &index,
            self.params().into_iter().flat_map(are_integers).collect(),
        )
    }

    /// Appends the kernel's body for arguments of which nothing is known, which is code to analyse and
    /// not to run. `own` may give variables for the element of the parameter at a position.
    pub fn trace_unknown(
        &self,
        own: impl Fn(usize) -> Option<Vec<Variable>>,
    ) -> (Vec<Usage>, Survey) {
        self.trace_at(&unknowns(&vec![Type::U64; self.rank]), own)
    }

    fn trace_at(
        &self,
        index: &[Value],
        own: impl Fn(usize) -> Option<Vec<Variable>>,
    ) -> (Vec<Usage>, Survey) {
        let (params, sizes) = (self.params(), |rank| unknowns(&vec![Type::U64; rank]));
        let bind = |(position, param): (usize, &Description)| {
            let view = || Binding::View {
                address: sizes(1)[0],
                extents: sizes(param.rank),
                strides: sizes(param.rank),
                own: own(position),
                sums: None,
                colour_steps: None,
                margin: None,
                has_other_writers: false,
            };
            match param.kind {
                Kind::Uniform => Binding::Uniform(unknowns(&param.types)),
                Kind::TeamParam => Binding::Team,
                Kind::TileParam => {
                    Binding::Tile { view: Box::new(view()), extents: sizes(param.rank) }
                }
                _ => view(),
            }
        };
        let bindings: Vec<_> = params.iter().enumerate().map(bind).collect();
        let mut arguments = Arguments::new(&params, index, &bindings);
        let survey = team::survey(|| drop((self.trace)(&mut arguments)));
        (arguments.usage(), survey)
    }
}

/// A [`Reducer`] for one value type, with both types erased. Two are equal if both types are.
///
/// Where overflow is [checked](crate::checked), the operands of a join are pairs of a value and its
/// excess. [`operand`](Self::operand) and [`result`](Self::result) convert to and from that form.
#[derive(Debug, Clone, Copy)]
pub struct ErasedReducer {
    /// Identifies the reducer and the value type.
    pub id: TypeId,
    /// Whether operands may change places.
    pub commutative: bool,
    /// Whether the operands are pairs of a value and its excess.
    is_checked: bool,
    identity: fn() -> Vec<Value>,
    join: fn(&[Value], &[Value]) -> Vec<Value>,
}

impl ErasedReducer {
    /// The operator of the reducer `R` for values of type `T`.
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

    /// The identity operand. Its scalars are constants, so this also works outside [`ir::build`].
    pub fn identity(&self) -> Vec<Value> {
        (self.identity)()
    }

    /// The type of each scalar of an operand.
    pub fn types(&self) -> Vec<Type> {
        self.identity().into_iter().map(Value::ty).collect()
    }

    /// What tracing a join reveals. It is worked out once for each process.
    pub fn analysis(&self) -> &'static Analysis {
        let trace = || drop(self.join(&unknowns(&self.types()), &unknowns(&self.types())));
        cached(self.id, || {
            Analysis::of(ir::build([1; 3], trace), Default::default(), &[], Vec::new())
        })
    }

    /// How many scalars a result has. They are the first scalars of an operand.
    pub fn result_len(&self) -> usize {
        self.identity().len() >> u32::from(self.is_checked)
    }

    /// Converts a kernel's return value to an operand.
    pub fn operand(&self, value: &[Value]) -> Vec<Value> {
        [value, &self.identity()[value.len()..]].concat()
    }

    /// Converts the final operand to a result, and records a fault if it has overflowed.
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
compared_by_id!(Program ErasedReducer);
