//! The dispatches of a launch, ready to be recorded.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use wakeline_core::Result;

use super::Gpu;
use super::vulkan::{Compiled, Memory, Recording, Slot};
use crate::common::{Access, Launch};

pub(super) type Words = SmallVec<[u64; 24]>;

/// The dispatches of one launch, or of fused ones. Each waits for the one before.
pub(crate) struct Prepared {
    pub(super) steps: SmallVec<[Step; 2]>,
    pub(super) scratch_bytes: u64,
    /// How many scalars go to the host.
    pub(super) answer_words: Option<usize>,
    /// About how many bytes are moved.
    pub traffic: u64,
}

pub(super) struct Step {
    pub(super) shader: &'static Compiled,
    pub(super) is_spilled: bool,
    pub(super) groups: u64,
    pub(super) indices: u64,
    pub(super) words: Words,
    /// The words that are offsets into memory that only the recording knows.
    pub(super) offsets: SmallVec<[(usize, Base); 4]>,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    Scratch,
    Answer,
}

impl Prepared {
    /// Gives the slot that will hold a reduction's value, if that goes to the host.
    ///
    /// # Safety
    /// `fused` is what this was prepared for, and has been checked.
    pub unsafe fn record(
        &self,
        fused: &[&Launch<'_, Gpu>],
        recording: &mut Recording,
        most_groups: u32,
    ) -> Result<Option<Slot>> {
        let scratch = (self.scratch_bytes > 0).then(|| recording.scratch(self.scratch_bytes));
        let scratch: Option<Arc<Memory>> = scratch.transpose()?;
        let answer = self.answer_words.map(|words| recording.mailbox(words)).transpose()?;
        // All that can fail comes first, so that a launch is recorded whole or not at all.
        let mut all_words = SmallVec::<[(Words, Option<Slot>); 2]>::new();
        for step in &self.steps {
            let mut words = step.words.clone();
            for &(at, base) in &step.offsets {
                words[at] += match base {
                    Base::Scratch => scratch.as_ref().map_or(0, |block| block.address()),
                    Base::Answer => answer.map_or(0, |slot| slot.address),
                };
            }
            if step.is_spilled {
                words = smallvec![recording.spill(&words)?];
            }
            let fault_word = step.shader.can_fault().then(|| recording.mailbox(1)).transpose()?;
            all_words.push((words, fault_word));
        }
        let add = |recording: &mut Recording, launch: &Launch<'_, Gpu>| {
            recording.ledger.add_launch(&launch.label, launch.effects());
        };
        let (last, mut earlier) = fused.split_last().expect("there is a launch");
        for (step, (words, fault_word)) in self.steps.iter().zip(&all_words) {
            // Later steps write the scratch memory too, so each gets a barrier.
            let views = fused.iter().flat_map(|launch| launch.touches());
            let views = views.map(|(buffer, access)| (&buffer.memory, access));
            recording.access(views.chain(scratch.iter().map(|block| (block, Access::Write))));
            // SAFETY: the words were planned for the shader, whose views are declared above, and the
            // fault word is from this recording's mailbox.
            unsafe {
                recording.dispatch(
                    step.shader,
                    *fault_word,
                    words,
                    (step.groups, step.indices),
                    most_groups,
                )
            };
            // Later steps only join the last launch's values, so their faults are its own.
            std::mem::take(&mut earlier).iter().for_each(|launch| add(recording, launch));
        }
        earlier.iter().chain([last]).for_each(|launch| add(recording, launch));
        Ok(answer)
    }
}
