//! The events that waits and snapshots have taken out of a running recording.
//!
//! A *cut* takes all events so far out of the threads' buffers, as a *stretch*. Stretches are kept as they
//! are, and are joined only when someone needs several at once.

use std::collections::VecDeque;

use wakeline_core::internal::Collected;

#[derive(Default)]
pub(super) struct History {
    stretches: VecDeque<Collected>,
    /// The number of the first stretch that is kept. A bounded recording forgets the earlier ones.
    first: usize,
    /// How many events those had.
    forgotten: u64,
    /// How many events the kept ones have.
    kept: usize,
}

impl History {
    /// Adds the latest cut. `bound` is how many events the recording must keep.
    pub fn push(&mut self, mut stretch: Collected, bound: Option<usize>) {
        self.kept += stretch.log.order.len;
        if let Some(empty) = self.stretches.pop_back_if(|last| last.log.order.len == 0)
            && !empty.set_aside.is_empty()
        {
            stretch = Collected::join(&[&empty, &stretch]);
        }
        self.stretches.push_back(stretch);
        while self.stretches.len() > 1
            && bound.is_some_and(|bound| self.kept - self.stretches[0].log.order.len >= bound)
            && let Some(Collected { log, discarded, .. }) = self.stretches.pop_front()
        {
            self.first += 1;
            self.forgotten += discarded + log.order.len as u64;
            self.kept -= log.order.len;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    /// The first stretch with events whose number is at least `number`, and its own number.
    pub fn next_from(&self, number: usize) -> Option<(usize, &Collected)> {
        let index = number.saturating_sub(self.first);
        let stretch = self.stretches.get(index).filter(|stretch| stretch.log.order.len > 0)?;
        Some((self.first + index, stretch))
    }

    /// The stretches from the one with this number on, as one.
    pub fn join_from(&self, number: usize) -> Collected {
        let kept = self.stretches.iter().skip(number.saturating_sub(self.first));
        let mut joined = Collected::join(&kept.collect::<Vec<_>>());
        if number < self.first {
            joined.discarded += self.forgotten;
        }
        joined
    }

    /// Whether the stretch with this number has not been forgotten.
    pub fn has(&self, number: usize) -> bool {
        number >= self.first
    }

    /// How many events the stretches after the one with this number have.
    pub fn len_after(&self, number: usize) -> usize {
        let later = self.stretches.iter().skip((number + 1).saturating_sub(self.first));
        later.map(|stretch| stretch.log.order.len).sum()
    }
}
