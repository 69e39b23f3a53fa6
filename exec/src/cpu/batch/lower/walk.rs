//! The state of a walk over the IR, and the loop over batches around it.

use foldhash::{HashMap, HashSet};
use wakeline_kernel::ir::{Comparison, Shader, Source, Type, Value};

use super::flow::OpenLoop;
use super::join::{JoinKey, Shape};
use super::lanes::{Lanes, Parts};
use super::linear::Linear;
use super::liveness::{Liveness, StatementId};
use super::origin::Origin;
use super::truth::Truths;
use super::window::WindowKey;
use crate::cpu::batch::frame::{self, Exit, Site};
use crate::cpu::batch::machine::*;
use crate::cpu::batch::trace::Traced;
use crate::cpu::batch::tuning::MAX_WALKS;

/// How a batch is laid out in registers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Geometry {
    /// The lanes of one mask, which are called a *part*: 8 or 16.
    pub part_lanes: usize,
    pub parts: usize,
    /// Whether the last batch may have fewer indices than lanes.
    pub is_partial: bool,
}

impl Geometry {
    pub fn lanes(self) -> usize {
        self.part_lanes * self.parts
    }
}

/// What earlier walks have found out.
#[derive(Default)]
pub(super) struct Findings {
    pub shapes: HashMap<(JoinKey, u32), Shape>,
    /// The loops that lanes leave at different times.
    pub divergent: HashSet<StatementId>,
}

/// Lowers one kernel, as often as it is asked to.
pub(crate) struct Lowerer<'a> {
    traced: &'a Traced,
    liveness: Liveness,
    may_speculate: &'a dyn Fn(Site) -> bool,
    findings: Findings,
}

impl<'a> Lowerer<'a> {
    pub fn new(traced: &'a Traced, may_speculate: &'a dyn Fn(Site) -> bool) -> Self {
        let liveness = Liveness::of(&traced.shader);
        Self { traced, liveness, may_speculate, findings: Findings::default() }
    }

    /// `None` if the kernel does something that a batch cannot.
    pub fn lower(&mut self, geometry: Geometry) -> Option<Listing> {
        for _ in 0..MAX_WALKS {
            let mut walk = Walk::new(self, geometry);
            walk.batches();
            if !walk.is_stale {
                return (!walk.is_unsupported).then(|| walk.code.finish());
            }
        }
        None
    }
}

pub(super) struct Walk<'a> {
    pub traced: &'a Traced,
    pub shader: &'a Shader,
    pub liveness: &'a Liveness,
    pub may_speculate: &'a dyn Fn(Site) -> bool,
    pub findings: &'a mut Findings,
    pub geometry: Geometry,
    pub code: Builder,
    /// Whether a finding has changed that this walk had relied on.
    pub is_stale: bool,
    pub is_unsupported: bool,
    /// Whether the batch has begun to write its results.
    pub has_committed: bool,

    /// The position of each lane's index among those of the call.
    pub position: Lanes,
    /// Each value of the IR, with the innermost loop in which it was computed.
    pub values: Vec<Option<(Lanes, Option<StatementId>)>>,
    /// `None` for a variable that still holds zero.
    pub variables: Vec<Option<Lanes>>,
    pub truths: Truths,
    /// The lanes that are *active*, which run the code that is being lowered, or `None` for all. Code
    /// that is not harmless runs only if some lane is active.
    pub mask: Option<Parts>,
    pub loops: Vec<OpenLoop>,

    /// What some vectors of 64 bits were made from.
    pub origins: HashMap<Lanes, Origin>,
    /// The factors of the `fast_math` products, by their numbers.
    pub products: HashMap<u32, [Lanes; 2]>,
    /// The results of each routine for its operands and its mask.
    pub calls: HashMap<(usize, Parts, Option<Parts>), [Parts; 2]>,
    /// What was first read at each address.
    pub loaded: HashMap<Lanes, Lanes>,
    /// The offsets in the frame of the routines' operands, of each local array and of each window.
    /// Each size of lane has its own place for operands, so that no two parts share any of it.
    pub staging: [u32; 2],
    pub arrays: HashMap<u32, u32>,
    pub windows: HashMap<WindowKey, Option<u32>>,
}

impl<'a> Walk<'a> {
    fn new(lowerer: &'a mut Lowerer<'_>, geometry: Geometry) -> Self {
        let (traced, shader) = (lowerer.traced, &lowerer.traced.shader);
        let mut code = Builder::new(traced.input_bytes);
        let staging = [(); 2].map(|()| code.reserve(2 * frame::STAGED_BYTES));
        Self {
            traced,
            shader,
            liveness: &lowerer.liveness,
            may_speculate: lowerer.may_speculate,
            findings: &mut lowerer.findings,
            geometry,
            code,
            is_stale: false,
            is_unsupported: false,
            has_committed: false,
            position: Lanes::integer(0),
            values: vec![None; shader.values as usize],
            variables: vec![None; shader.variables.len()],
            truths: Truths::default(),
            mask: None,
            loops: Vec::new(),
            origins: HashMap::default(),
            products: HashMap::default(),
            calls: HashMap::default(),
            loaded: HashMap::default(),
            staging,
            arrays: HashMap::default(),
            windows: HashMap::default(),
        }
    }

    fn batches(&mut self) {
        let (zero, count) = (self.code.immediate(0), self.input(frame::COUNT));
        let (done, start) =
            (self.code.fresh(Op::Move, Class::Scalar, operands([zero])), self.code.label());
        self.code.open(true);
        self.code.settle(done);
        self.code.control(Op::Label(start));
        self.code.effect(Op::Store(frame::POSITION as i32), operands([Reg::FRAME, done]));
        self.position = Lanes::Integer { base: done.into(), stride: 1.into() };
        if self.geometry.is_partial {
            let left = Lanes::uniform(Linear::from(count).minus(&done.into()));
            let lane = Lanes::Integer { base: 0.into(), stride: 1.into() };
            let lane = Lanes::Vector(self.vector(&lane, Type::U32));
            let has_index = self.compare(Comparison::Less, Type::U32, [lane, left], 0);
            self.mask = Some(self.masks(has_index, None));
        }
        self.block(&self.shader.body);
        let next = self.scalar(&Linear::from(done).plus(&(self.geometry.lanes() as i64).into()));
        self.code.assign(done, next);
        self.code.effect(Op::JumpIf(Relation::BELOW, start), operands([done, count]));
        self.code.close();
    }

    pub fn input(&mut self, offset: u32) -> Reg {
        self.code.at_home(Home::Frame(offset))
    }

    pub fn get(&mut self, value: Value) -> Lanes {
        let number = match value.source {
            Source::Constant(bits) => return self.constant(value.ty, bits),
            Source::Computed(number) => number as usize,
        };
        // Only code that never runs uses a value that was never computed.
        let Some((lanes, within)) = &self.values[number] else { return self.constant(value.ty, 0) };
        // After its loop, each lane would need the value from its own last iteration.
        self.is_unsupported |= within.is_some_and(|id| self.loops.iter().all(|it| it.id != id));
        lanes.clone()
    }

    pub fn define(&mut self, value: Value, lanes: Lanes) {
        self.values[number(value) as usize] = Some((lanes, self.loops.last().map(|it| it.id)));
    }

    pub fn variable(&mut self, id: u32) -> Lanes {
        let zero = |this: &mut Self| this.constant(this.shader.variables[id as usize], 0);
        self.variables[id as usize].clone().unwrap_or_else(|| zero(self))
    }

    /// Abandons the batch unless `a` and `b` are so related.
    pub fn guard(&mut self, relation: Relation, [a, b]: [&Linear; 2], exit: Exit) {
        self.is_unsupported |= self.has_committed;
        let operands = [self.scalar(a), self.scalar(b)];
        self.code.guard(relation, operands, exit.code());
    }

    /// Gives a result that stands for one that cannot be computed.
    pub fn unsupported(&mut self, ty: Type) -> Lanes {
        self.is_unsupported = true;
        self.constant(ty, 0)
    }
}

/// The number of a computed value, or 0 for a constant.
pub(super) fn number(value: Value) -> u32 {
    if let Source::Computed(number) = value.source { number } else { 0 }
}
