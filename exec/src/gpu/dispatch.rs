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

/// The dispatches of a launch, with the memory that one recording has given them.
pub(super) struct Placed {
    steps: SmallVec<[PlacedStep; 2]>,
    scratch: Option<Arc<Memory>>,
    /// The slot that will hold a reduction's value, if that goes to the host.
    pub answer: Option<Slot>,
}

struct PlacedStep {
    shader: &'static Compiled,
    /// The numbers of workgroups and of indices.
    size: (u64, u64),
    words: Words,
    fault_word: Option<Slot>,
}

impl Prepared {
    /// Adds the dispatches to a recording, and the launches to its ledger.
    ///
    /// # Safety
    /// `fused` is what this was prepared for, and has been checked.
    pub(super) unsafe fn record(
        &self,
        fused: &[&Launch<'_, Gpu>],
        recording: &mut Recording,
        most_groups: u32,
    ) -> Result<Placed> {
        // All that can fail comes first, so that a launch is recorded whole or not at all.
        let placed = self.place(recording)?;
        // SAFETY: it was prepared for these launches, and its memory is this recording's own.
        unsafe { placed.dispatch(fused, recording, most_groups) };
        let add = |recording: &mut Recording, launch: &Launch<'_, Gpu>| {
            recording.ledger.add_launch(&launch.label, launch.effects());
        };
        let (last, mut earlier) = fused.split_last().expect("there is a launch");
        for step in &placed.steps {
            if let Some(word) = step.fault_word {
                // SAFETY: the word is this recording's, which clears its ledger before it frees any.
                unsafe { recording.ledger.watch(word, step.shader) };
            }
            // Later steps only join the last launch's values, so their faults are its own.
            std::mem::take(&mut earlier).iter().for_each(|launch| add(recording, launch));
        }
        earlier.iter().chain([last]).for_each(|launch| add(recording, launch));
        Ok(placed)
    }

    fn place(&self, recording: &mut Recording) -> Result<Placed> {
        let scratch = (self.scratch_bytes > 0).then(|| recording.scratch(self.scratch_bytes));
        let scratch: Option<Arc<Memory>> = scratch.transpose()?;
        let answer = self.answer_words.map(|words| recording.mailbox(words)).transpose()?;
        let mut steps = SmallVec::new();
        for step in &self.steps {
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
        Ok(Placed { steps, scratch, answer })
    }
}

impl Placed {
    /// Adds the dispatches to a recording, and nothing to its ledger.
    ///
    /// # Safety
    /// `fused` is what this was prepared for, and has been checked. `recording` is the one that gave
    /// it its memory, or holds that one.
    pub unsafe fn dispatch(
        &self,
        fused: &[&Launch<'_, Gpu>],
        recording: &mut Recording,
        most_groups: u32,
    ) {
        for PlacedStep { shader, size, words, fault_word } in &self.steps {
            // Later steps write the scratch memory too, so each gets a barrier.
            let views = fused.iter().flat_map(|launch| launch.touches());
            let views = views.map(|(buffer, access)| (&buffer.memory, access));
            recording.access(views.chain(self.scratch.iter().map(|block| (block, Access::Write))));
            // SAFETY: the words were planned for the shader, whose views are declared above. All else
            // that it touches belongs to this recording or to one that it holds.
            unsafe { recording.dispatch(shader, *fault_word, words, *size, most_groups) };
        }
    }
}
