//! Events that a look-up must pass over, since a trigger or an earlier match has them.

use wakeline_core::internal::growth;

/// Names one of the two sets of marks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Owned = 0,
    /// For a search through the assignments that is under way.
    Visited = 1,
}

#[derive(Default)]
pub(super) struct Marks {
    /// For each event, 0 or one more than the index of the trigger that has marked it.
    owners: Vec<u32>,
    /// Changes whenever a mark is removed. A shortcut past marked events holds only within one epoch.
    pub epoch: u32,
}

impl Marks {
    /// Makes all of `len` events free.
    pub fn reset(&mut self, len: usize) {
        (self.owners, self.epoch) = (growth::filled(0, len), self.epoch + 1);
    }

    pub fn is_used(&self) -> bool {
        self.owners.iter().any(|&owner| owner != 0)
    }

    /// Gives each owner another number. A report names the triggers by their positions.
    pub fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        let marked = self.owners.iter_mut().filter(|owner| **owner != 0);
        marked.for_each(|owner| *owner = new(*owner as usize - 1) as u32 + 1);
    }

    /// The trigger that has marked this event.
    #[inline]
    pub fn owner(&self, position: usize) -> Option<usize> {
        (*self.owners.get(position)? as usize).checked_sub(1)
    }

    #[inline]
    pub fn set(&mut self, position: usize, owner: usize) {
        self.owners[position] = owner as u32 + 1;
    }

    pub fn remove(&mut self, position: usize) {
        (self.owners[position], self.epoch) = (0, self.epoch + 1);
    }
}
