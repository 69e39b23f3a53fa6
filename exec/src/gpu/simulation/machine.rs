//! Runs one workgroup of a shader. Each statement runs for all the threads that reach it, before the
//! next one does.

use std::iter;

use wakeline_kernel::ir::{
    Array, AtomicOp, Builtin, Operation, Scope, Shader, Source, Statement, Storage, Type, Value,
};

use super::Flaw;
use super::integers::{self, JUNK, cut, number};
use super::memory::{Access, Meetings, Memory, Thread, Touch, Word};

/// Far more than any test's loop needs.
const MAX_ITERATIONS: usize = 5000;

pub struct Machine<'a> {
    shader: &'a Shader,
    arguments: &'a [u64],
    memory: &'a mut Memory,
    group: u64,
    threads: usize,
    lanes: usize,
    /// Each thread's copy of each result, and of each variable.
    values: Vec<u64>,
    variables: Vec<u64>,
    arrays: Vec<Vec<Word>>,
    /// How many barriers have run.
    pub time: u64,
    /// For each subgroup, its last barriers of any kind, and its last that order views.
    meetings: Vec<[Meetings; 2]>,
}

impl<'a> Machine<'a> {
    pub fn new(
        shader: &'a Shader,
        arguments: &'a [u64],
        memory: &'a mut Memory,
        group: u64,
        lanes: u32,
    ) -> Self {
        let (threads, lanes) = (shader.workgroup_size[0] as usize, lanes as usize);
        let arrays = shader.arrays.iter().map(|array| match &array.storage {
            Storage::Local => vec![Word::default(); array.len as usize * threads],
            Storage::Shared => vec![Word::new(cut(array.ty, JUNK)); array.len as usize],
            Storage::Constant(table) => table.iter().copied().map(Word::new).collect(),
        });
        Self {
            shader,
            arguments,
            memory,
            group,
            threads,
            lanes,
            values: vec![0; shader.values as usize * threads],
            variables: vec![0; shader.variables.len() * threads],
            arrays: arrays.collect(),
            time: 0,
            meetings: vec![Default::default(); threads.div_ceil(lanes)],
        }
    }

    pub fn run(&mut self) -> Result<(), Flaw> {
        self.block(&self.shader.body, &mut Vec::from_iter(0..self.threads))
    }

    /// Leaves in `active` the threads that do not break.
    fn block(&mut self, block: &[Statement], active: &mut Vec<usize>) -> Result<(), Flaw> {
        for statement in block {
            match statement {
                _ if active.is_empty() => break,
                Statement::If { condition, then, otherwise } => {
                    let (mut yes, mut no) =
                        active.iter().partition(|&&it| self.get(*condition, it) == 1);
                    self.block(then, &mut yes)?;
                    self.block(otherwise, &mut no)?;
                    *active = [yes, no].concat();
                    active.sort();
                }
                Statement::Loop(body) => {
                    let mut running = active.clone();
                    (0..MAX_ITERATIONS).try_for_each(|_| self.block(body, &mut running))?;
                    if !running.is_empty() {
                        return Err(Flaw::EndlessLoop);
                    }
                }
                Statement::Break => active.clear(),
                Statement::IfSupported { otherwise, .. } => self.block(otherwise, active)?,
                Statement::Assume(_) => {}
                &Statement::Barrier { scope, orders_views } => {
                    self.barrier(scope, orders_views, active)?
                }
                _ => {
                    if let Statement::Define(
                        _,
                        Operation::Shuffle { .. } | Operation::SubgroupAny(_),
                    ) = statement
                    {
                        require_whole(active, self.lanes)?;
                    }
                    for &thread in &*active {
                        self.step(statement, thread)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn barrier(&mut self, scope: Scope, orders_views: bool, active: &[usize]) -> Result<(), Flaw> {
        require_whole(active, if scope == Scope::Subgroup { self.lanes } else { self.threads })?;
        self.time += 1;
        for first in active.iter().step_by(self.lanes) {
            for meetings in &mut self.meetings[first / self.lanes][..=usize::from(orders_views)] {
                meetings.subgroup = self.time;
                if scope == Scope::Workgroup {
                    meetings.group = self.time;
                }
            }
        }
        Ok(())
    }

    fn step(&mut self, statement: &Statement, thread: usize) -> Result<(), Flaw> {
        let at = |machine: &Self, address: Value, ty: Type, lane: u64| {
            machine.get(address, thread) + lane * u64::from(ty.size())
        };
        match *statement {
            Statement::Define(value, ref operation) => {
                let bits = self.compute(value.ty, operation, thread)?;
                self.set(value, thread, bits);
            }
            Statement::Set(variable, value) => {
                self.variables[variable.id as usize * self.threads + thread] =
                    self.get(value, thread);
            }
            Statement::SetElement { array, index, value } => {
                self.element(array, index, thread, Touch::Write)?.bits = self.get(value, thread);
            }
            Statement::Load { ref lanes, address, .. } => {
                for (&value, lane) in iter::zip(lanes, 0..) {
                    let address = at(self, address, value.ty, lane);
                    let bits = self.access(value.ty, address, thread, Touch::Read, |old| old)?;
                    self.set(value, thread, bits);
                }
            }
            Statement::Store { address, .. } if self.get(address, thread) == Memory::FAULT_WORD => {
                self.memory.has_fault = true;
            }
            Statement::Store { ref lanes, address } => {
                for (&value, lane) in iter::zip(lanes, 0..) {
                    let (address, bits) =
                        (at(self, address, value.ty, lane), self.get(value, thread));
                    self.access(value.ty, address, thread, Touch::Write, |_| bits)?;
                }
            }
            _ => unreachable!("a finished shader has no {statement:?}"),
        }
        Ok(())
    }

    fn compute(&mut self, ty: Type, operation: &Operation, thread: usize) -> Result<u64, Flaw> {
        let get = |value| self.get(value, thread);
        let first = thread - thread % self.lanes;
        Ok(match *operation {
            Operation::Unary(op, x) => integers::unary(op, get(x)),
            Operation::Binary(op, a, b) => integers::binary(op, ty, get(a), get(b)),
            Operation::Compare(how, a, b) => integers::compare(how, a.ty, get(a), get(b)).into(),
            Operation::Select { condition, then, otherwise } => {
                get(if get(condition) == 1 { then } else { otherwise })
            }
            Operation::Convert(x) => number(x.ty, get(x)) as u64,
            Operation::Bitcast(x) | Operation::Opaque(x) => get(x),
            Operation::Shuffle { value, lane } => match get(lane) as usize {
                lane if lane < self.lanes => self.get(value, first + lane),
                _ => JUNK,
            },
            Operation::SubgroupAny(condition) => {
                (first..first + self.lanes).any(|it| self.get(condition, it) == 1).into()
            }
            Operation::Get(variable) => {
                self.variables[variable.id as usize * self.threads + thread]
            }
            Operation::Element(array, index) => {
                self.element(array, index, thread, Touch::Read)?.bits
            }
            Operation::Argument { offset } => {
                self.arguments[offset as usize / 8] >> (offset % 8 * 8)
            }
            Operation::Builtin(Builtin::WorkgroupId, 0) => self.group,
            // Vulkan does not say which threads form a subgroup.
            Operation::Builtin(Builtin::LocalId, 0) => (self.threads - 1 - thread) as u64,
            Operation::Builtin(Builtin::SubgroupId, _) => (thread / self.lanes) as u64,
            Operation::Builtin(Builtin::Lane, _) => (thread % self.lanes) as u64,
            Operation::AddToElement { array, index, value } => {
                let value = get(value);
                let word = self.element(array, index, thread, Touch::Update(AtomicOp::Add))?;
                let old = word.bits;
                word.bits = cut(ty, old.wrapping_add(value));
                old
            }
            Operation::AtomicLoad { address } => {
                self.access(ty, get(address), thread, Touch::Read, |old| old)?
            }
            Operation::Atomic { op, address, value } => {
                let touch = if op == AtomicOp::Swap { Touch::Write } else { Touch::Update(op) };
                let value = get(value);
                self.access(ty, get(address), thread, touch, |old| {
                    integers::update(op, ty, old, value)
                })?
            }
            _ => unreachable!("{operation:?} is not simulated"),
        })
    }

    fn get(&self, value: Value, thread: usize) -> u64 {
        match value.source {
            Source::Constant(bits) => cut(value.ty, bits),
            Source::Computed(id) => self.values[id as usize * self.threads + thread],
        }
    }

    fn set(&mut self, value: Value, thread: usize, bits: u64) {
        let Source::Computed(id) = value.source else { unreachable!("a constant is defined") };
        self.values[id as usize * self.threads + thread] = cut(value.ty, bits);
    }

    fn now(&self, number: usize, touch: Touch) -> (Access, [Meetings; 2]) {
        let thread = Thread { group: self.group, subgroup: number / self.lanes, number };
        (Access { thread, touch, time: self.time }, self.meetings[thread.subgroup])
    }

    fn element(
        &mut self,
        array: Array,
        index: Value,
        thread: usize,
        touch: Touch,
    ) -> Result<&mut Word, Flaw> {
        let (declared, index) =
            (&self.shader.arrays[array.id as usize], self.get(index, thread) as usize);
        if index >= declared.len as usize {
            return Err(Flaw::OutOfBounds);
        }
        let (access, [any, _]) = self.now(thread, touch);
        let first =
            if declared.storage == Storage::Local { thread * declared.len as usize } else { 0 };
        let word = &mut self.arrays[array.id as usize][first + index];
        self.memory.has_race |= declared.storage == Storage::Shared && word.races(access, any, any);
        Ok(word)
    }

    /// Replaces a scalar in device memory, and returns the old one.
    fn access(
        &mut self,
        ty: Type,
        address: u64,
        thread: usize,
        touch: Touch,
        change: impl Fn(u64) -> u64,
    ) -> Result<u64, Flaw> {
        assert!(!ty.is_subword(), "parts of words are not simulated");
        let (access, [any, publishes]) = self.now(thread, touch);
        let offsets = (0..u64::from(ty.size())).step_by(4);
        let mut old = 0;
        for offset in offsets.clone() {
            let word = self.memory.word(address + offset)?;
            old |= word.bits << (8 * offset);
            self.memory.has_race |= word.races(access, any, publishes);
        }
        for offset in offsets.filter(|_| touch != Touch::Read) {
            self.memory.word(address + offset)?.bits = cut(Type::U32, change(old) >> (8 * offset));
        }
        Ok(old)
    }
}

/// Requires that each run of `size` threads is active as a whole or not at all.
fn require_whole(active: &[usize], size: usize) -> Result<(), Flaw> {
    let is_whole = |run: &[usize]| {
        run[0].is_multiple_of(size) && run.get(size - 1) == Some(&(run[0] + size - 1))
    };
    if active.chunks(size).all(is_whole) { Ok(()) } else { Err(Flaw::Divergence) }
}
