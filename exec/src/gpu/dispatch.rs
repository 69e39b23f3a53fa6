//! Records the dispatches of a plan.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use wakeline_core::Result;

use super::plan::{Base, Plan, ShaderWords};
use super::space::Gpu;
use super::vulkan::{CompiledShader, DeviceMemory, MappedWords, Recording};
use crate::claims::Access;
use crate::launch::Launch;

/// A plan whose shaders have been compiled for the device.
pub(crate) struct Prepared {
    pub(super) plan: Plan<&'static CompiledShader>,
    /// The temporary blocks of a sort, whose addresses are in the plan's words.
    pub(super) storage: Vec<Arc<DeviceMemory>>,
}

/// A plan whose scratch memory, fault words and result slot have been allocated in one recording.
pub(super) struct PlacedPlan {
    steps: SmallVec<[PlacedStep; 2]>,
    /// The blocks other than views that the steps write.
    temporaries: SmallVec<[Arc<DeviceMemory>; 1]>,
    /// The slot that will hold a reduction's value, if that goes to the host.
    pub answer: Option<MappedWords>,
}

struct PlacedStep {
    shader: &'static CompiledShader,
    /// The numbers of workgroups and of indices.
    size: (u64, u64),
    words: ShaderWords,
    fault_word: Option<MappedWords>,
}

impl Prepared {
    /// Adds the dispatches to a recording, and the launches to its completion log.
    ///
    /// # Safety
    /// This plan was made for `fused`, which have been checked.
    pub(super) unsafe fn record(
        &self,
        fused: &[&Launch<'_, Gpu>],
        recording: &mut Recording,
        most_groups: u32,
    ) -> Result<PlacedPlan> {
        // All that can fail comes first, so that a launch is recorded whole or not at all.
        let placed = self.place(recording)?;
        // SAFETY: the plan was made for these launches, and `place` has just taken its memory from
        // this recording.
        unsafe { placed.dispatch(fused, recording, most_groups) };
        let add = |recording: &mut Recording, launch: &Launch<'_, Gpu>| {
            recording.log.add_launch(&launch.label, launch.effects());
        };
        let (last, mut earlier) = fused.split_last().expect("there is a launch");
        for step in &placed.steps {
            if let Some(word) = step.fault_word {
                // SAFETY: the word belongs to this recording, which clears its log before it reuses
                // any word.
                unsafe { recording.log.watch(word, step.shader) };
            }
            // Only the first step runs the earlier fused kernels. Later steps join the last
            // launch's values, so their faults are blamed on that launch.
            std::mem::take(&mut earlier).iter().for_each(|launch| add(recording, launch));
        }
        earlier.iter().chain([last]).for_each(|launch| add(recording, launch));
        Ok(placed)
    }

    fn place(&self, recording: &mut Recording) -> Result<PlacedPlan> {
        let plan = &self.plan;
        let scratch = (plan.scratch_bytes > 0).then(|| recording.scratch(plan.scratch_bytes));
        let scratch: Option<Arc<DeviceMemory>> = scratch.transpose()?;
        let answer = plan.answer_words.map(|words| recording.readback(words)).transpose()?;
        let mut steps = SmallVec::new();
        for step in &plan.steps {
            let (shader, mut words) = (step.shader, step.words.clone());
            for &(at, base) in &step.offsets {
                words[at] += match base {
                    Base::Scratch => scratch.as_ref().map_or(0, |block| block.address()),
                    Base::Answer => answer.map_or(0, |slot| slot.address),
                };
            }
            if step.is_spilled {
                words = smallvec![recording.spill(&words)?];
            }
            let fault_word = shader.can_fault().then(|| recording.fault_word()).transpose()?;
            steps.push(PlacedStep { shader, size: (step.groups, step.indices), words, fault_word });
        }
        let temporaries = scratch.into_iter().chain(self.storage.iter().cloned()).collect();
        Ok(PlacedPlan { steps, temporaries, answer })
    }
}

impl PlacedPlan {
    /// Adds the dispatches to a recording, and nothing to its completion log.
    ///
    /// # Safety
    /// The plan was made for `fused`, which have been checked. `recording` allocated the plan's
    /// memory, or holds the recording that did.
    pub unsafe fn dispatch(
        &self,
        fused: &[&Launch<'_, Gpu>],
        recording: &mut Recording,
        most_groups: u32,
    ) {
        for PlacedStep { shader, size, words, fault_word } in &self.steps {
            // Every step declares a write to the temporary memory, so a barrier comes between any
            // two.
            let views = fused.iter().flat_map(|launch| launch.windows());
            let views = views.map(|(view, access)| (&view.buffer.memory, access));
            recording
                .access(views.chain(self.temporaries.iter().map(|block| (block, Access::Write))));
            // SAFETY: the words were planned for the shader, whose views are declared above. All else
            // that it touches belongs to this recording or to one that it holds.
            unsafe { recording.dispatch(shader, *fault_word, words, *size, most_groups) };
        }
    }
}
