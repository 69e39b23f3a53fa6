//! The team that is being traced on this thread, and the phase that it is in.

use std::cell::RefCell;
use std::rc::Rc;

use super::barriers::{Access, Accesses, Owner, Resource};
use super::shape::TeamShape;
use super::survey::Survey;
use crate::ir::{self, Array, Statement, Type, Value, Variable};
use crate::tuning::{MAX_UNROLLED_PHASE_STATEMENTS, MAX_UNROLLED_PHASES};

thread_local! {
    static TEAM: RefCell<Option<Rc<Context>>> = const { RefCell::new(None) };
}

pub(super) struct Context {
    pub shape: TeamShape,
    /// This thread's position in the workgroup, its team's, and its own in the team.
    pub thread: Value,
    pub team: Value,
    pub lane: Value,
    /// Whether this trace only fills in `survey`. Otherwise that is complete, and the trace follows it.
    pub is_surveying: bool,
    pub survey: RefCell<Survey>,
    /// The extents of each scratch array so far.
    pub scratch: RefCell<Vec<Vec<u32>>>,
    pub exchanges: RefCell<Vec<Exchange>>,
    /// The accesses of each phase so far.
    pub phases: RefCell<Vec<Accesses>>,
    pub phase: RefCell<Option<Phase>>,
    /// How many iterations the uniform loops have run, and whether the team knows of a fault.
    pub iterations: Variable,
    pub has_stopped: Variable,
    /// The word of shared memory through which lanes tell of a fault.
    pub fault_flag: Array,
}

/// Shared memory with one value for each cluster.
#[derive(Clone)]
pub(super) struct Exchange {
    pub resource: Resource,
    pub types: Vec<Type>,
    pub arrays: Vec<Array>,
}

pub(super) struct Phase {
    pub accesses: Accesses,
    /// How the indices are shared out.
    pub owner: Owner,
    /// The index that is being traced, if the phase can use arrays in registers.
    pub index: Option<Vec<Value>>,
    /// The position of that index among those that the lane holds of such arrays, if it holds it.
    pub item: Option<usize>,
    /// The arrays that have been touched at that index.
    pub own_arrays: Vec<usize>,
}

impl Phase {
    pub fn is_at(&self, index: &[Value]) -> bool {
        let is_same = |own: &Vec<Value>| {
            own.len() == index.len() && own.iter().zip(index).all(|(a, &b)| a.is_same_number(b))
        };
        self.index.as_ref().is_some_and(is_same)
    }
}

impl Context {
    pub fn new(shape: TeamShape, survey: Option<&Survey>) -> Rc<Self> {
        let thread = shape.thread();
        Rc::new(Self {
            shape,
            thread,
            team: if shape.teams == 1 { Value::u32(0) } else { thread / shape.size },
            lane: thread & (shape.size - 1),
            is_surveying: survey.is_none(),
            survey: RefCell::new(survey.cloned().unwrap_or_default()),
            scratch: RefCell::default(),
            exchanges: RefCell::default(),
            phases: RefCell::default(),
            phase: RefCell::default(),
            iterations: Variable::unset(Type::U32),
            has_stopped: Variable::unset(Type::Bool),
            fault_flag: Array::shared(Type::U32, 1),
        })
    }

    pub fn current() -> Option<Rc<Self>> {
        TEAM.with_borrow(Clone::clone)
    }

    /// The team of a kernel that is known to have one.
    pub fn expect() -> Rc<Self> {
        Self::current().expect("a team kernel is traced inside `team::run`")
    }

    /// Makes this the current team while `body` runs.
    pub fn during(self: &Rc<Self>, body: impl FnOnce()) {
        struct Restore(Option<Rc<Context>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                TEAM.set(self.0.take());
            }
        }

        let _restore = Restore(TEAM.replace(Some(self.clone())));
        body();
    }

    /// Traces code in which the lanes go their own ways, and returns it without adding it.
    pub fn record_phase(&self, owner: Owner, body: impl FnOnce()) -> (Phase, ir::Block) {
        let (accesses, own_arrays) = Default::default();
        let phase = Phase { accesses, owner, index: None, item: None, own_arrays };
        let outer = self.phase.replace(Some(phase));
        assert!(outer.is_none(), "the borrow checker refuses a phase inside a phase");
        ir::open_block();
        body();
        (self.phase.take().expect("the phase is open"), ir::close_block())
    }

    /// Traces and adds code in which the lanes go their own ways.
    pub fn in_phase<T>(&self, owner: Owner, body: impl FnOnce() -> T) -> T {
        let mut result = None;
        let (phase, block) = self.record_phase(owner, || result = Some(body()));
        if !phase.accesses.is_empty() {
            let mut phases = self.phases.borrow_mut();
            ir::append(vec![Statement::Phase(phases.len())]);
            phases.push(phase.accesses);
        }
        ir::append(block);
        result.expect("the body has run")
    }

    pub fn with_phase<T>(&self, action: impl FnOnce(&mut Phase) -> T) -> T {
        action(self.phase.borrow_mut().as_mut().expect("a phase is open"))
    }

    /// Notes an access of the open phase.
    pub fn note(&self, resource: Resource, writes: bool, owner: Owner) {
        self.with_phase(|phase| phase.accesses.insert(Access { resource, writes, owner }));
    }

    /// About how many statements the block will have on the device.
    pub fn size_of(&self, block: &[Statement]) -> usize {
        if self.shape.unrolls { ir::size_without_fallbacks(block) } else { ir::size(block) }
    }

    pub fn is_in_phase(&self) -> bool {
        self.phase.borrow().is_some()
    }
}

/// Whether a uniform loop can afford this many copies of its body. Phases that read neighbouring
/// scratch elements in neighbouring iterations can then load them together.
pub fn can_unroll(count: usize, body: &[Statement]) -> bool {
    let Some(team) = Context::current().filter(|team| team.shape.unrolls) else { return false };
    let has_phase = ir::any(body, &|it| matches!(it, Statement::Phase(_)));
    has_phase
        && count <= MAX_UNROLLED_PHASES
        && count * team.size_of(body) <= MAX_UNROLLED_PHASE_STATEMENTS
}

/// Notes that each index of the open phase writes one element. `is_aligned` says that index 0 has the
/// first element that the team has of the resource, so that each such phase gives a lane the same ones.
pub fn note_own_write(resource: Resource, is_aligned: bool) {
    let team = Context::expect();
    let owner = if is_aligned { team.with_phase(|it| it.owner) } else { Owner::Anyone };
    team.note(resource, true, owner);
}
