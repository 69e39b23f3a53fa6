//! The times of a subject's events, for `within`.
//!
//! Times need not rise with positions: a thread may be stopped between an event and its time stamp.

use std::time::Duration;

use super::scanner::Scanner;

#[derive(Default)]
pub(super) struct Times {
    /// In nanoseconds, one for each event. They are negated in a mirrored search.
    nanos: Vec<i64>,
    /// For each event, the least time from there on. It is empty if that is the event's own.
    least_from: Vec<i64>,
}

impl Times {
    pub fn of(scanner: &dyn Scanner) -> Self {
        let mut times = Self {
            nanos: Vec::from_iter(
                (0..scanner.count()).map(|index| scanner.nanos(index).unwrap_or(0)),
            ),
            least_from: Vec::new(),
        };
        times.find_least();
        times
    }

    pub fn mirror(&mut self) {
        self.nanos.reverse();
        self.nanos.iter_mut().for_each(|time| *time = -*time);
        self.find_least();
    }

    fn find_least(&mut self) {
        self.least_from = if self.nanos.is_sorted() { Vec::new() } else { self.nanos.clone() };
        for index in (1..self.least_from.len()).rev() {
            self.least_from[index - 1] = self.least_from[index - 1].min(self.least_from[index]);
        }
    }

    #[inline]
    pub fn at(&self, position: usize) -> i64 {
        self.nanos[position]
    }

    /// The last time that is within `duration` of the event at `anchor`.
    #[inline]
    pub fn deadline(&self, anchor: usize, duration: Duration) -> i64 {
        self.nanos[anchor].saturating_add(duration.as_nanos().try_into().unwrap_or(i64::MAX))
    }

    /// Whether all events from `position` on are past the deadline.
    #[inline]
    pub fn is_over(&self, position: usize, deadline: i64) -> bool {
        *self.least_from.get(position).unwrap_or(&self.nanos[position]) > deadline
    }
}
