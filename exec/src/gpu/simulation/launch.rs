//! Simulates the dispatches of a launch. A plan does not depend on its space, so the views are the CPU's.

use std::sync::Arc;

use wakeline_core::{ErrorKind, Result};
use wakeline_kernel::ir::Shader;

use super::Flaw;
use super::integers::JUNK;
use super::machine::Machine;
use super::memory::{Memory, Word};
use crate::Cpu;
use crate::gpu::limits::Limits;
use crate::gpu::plan::{Plan, plan_launch};
use crate::launch::Launch;
use crate::memory::Window;

const SCRATCH_ADDRESS: u64 = 1 << 62;

/// A launch's shaders, with the memory that it starts from and the memory that it should leave.
pub struct Simulation {
    plan: Plan<Shader>,
    lanes: u32,
    before: Memory,
    /// `None` if the launch should fault.
    expected: Option<Memory>,
}

impl Simulation {
    /// `run_on_cpu` must run the same launch.
    pub fn new(
        limits: &Limits,
        launch: Box<Launch<'_, Cpu>>,
        run_on_cpu: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let plan = plan_launch(limits, &[&launch], address, &|spec| spec.build(&limits.features))?;
        let windows =
            Vec::from_iter(launch.arguments.views.iter().map(|it| Arc::clone(&it.window)));
        let mut before = copy_of(&windows);
        let scratch = (SCRATCH_ADDRESS..SCRATCH_ADDRESS + plan.scratch_bytes).step_by(4);
        before.words.extend(scratch.map(|address| (address, Word::new(JUNK >> 32))));
        let expected = match run_on_cpu() {
            Err(error) if error.kind() == ErrorKind::KernelFault => None,
            outcome => outcome.map(|()| Some(copy_of(&windows)))?,
        };
        Ok(Self { plan, lanes: limits.lanes, before, expected })
    }

    pub fn should_fault(&self) -> bool {
        self.expected.is_none()
    }

    /// The shader that runs the kernel.
    pub fn shader(&mut self) -> &mut Shader {
        &mut self.plan.steps.last_mut().expect("there is a dispatch").shader
    }

    /// Returns how many barriers the last workgroup ran.
    pub fn run(&self) -> Result<u64, Flaw> {
        let (mut memory, mut barriers) = (self.before.clone(), 0);
        for step in &self.plan.steps {
            assert!(!step.is_spilled);
            let mut words = step.words.clone();
            step.offsets.iter().for_each(|&(at, _)| words[at] += SCRATCH_ADDRESS);
            let arguments = [&[Memory::FAULT_WORD, 0, 0], &words[..]].concat();
            for group in 0..step.groups {
                let mut machine =
                    Machine::new(&step.shader, &arguments, &mut memory, group, self.lanes);
                machine.run()?;
                barriers = machine.time;
            }
            memory.end_dispatch();
        }
        let is_right = match &self.expected {
            // A bad index reads element 0, which may be another team's, so a race is no flaw here.
            None => memory.has_fault,
            Some(_) if memory.has_race => return Err(Flaw::Race),
            Some(expected) => {
                let is_same =
                    |(address, word): (&u64, &Word)| memory.words[address].bits == word.bits;
                !memory.has_fault && expected.words.iter().all(is_same)
            }
        };
        if is_right { Ok(barriers) } else { Err(Flaw::WrongResult) }
    }
}

fn first(window: &Window<Cpu>) -> *const u32 {
    window
        .buffer
        .memory
        .first()
        .as_ptr()
        .wrapping_add(window.layout.offset * window.buffer.element_bytes)
        .cast()
}

fn address(window: &Window<Cpu>) -> u64 {
    first(window).addr() as u64
}

fn copy_of(windows: &[Arc<Window<Cpu>>]) -> Memory {
    let mut memory = Memory::default();
    for window in windows {
        assert!(window.buffer.element_bytes.is_multiple_of(4));
        // Even an empty view has an element for a bad index to read.
        memory.words.insert(address(window), Word::default());
        for at in 0..window.layout.span().len() * window.buffer.element_bytes / 4 {
            // SAFETY: the word lies in the window's span, which holds plain integers, and the tests
            // share their views with no other thread.
            let bits = unsafe { first(window).add(at).read() };
            memory.words.insert(address(window) + 4 * at as u64, Word::new(bits.into()));
        }
    }
    memory
}
