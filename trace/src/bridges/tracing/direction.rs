//! Notes whether the event that a thread is handling comes from `tracing` or goes to it. With both
//! the layer and a `Forwarder` in use, an event would otherwise go back and forth for ever.

use std::cell::Cell;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Neither,
    FromTracing,
    ToTracing,
}

thread_local! {
    static DIRECTION: Cell<Direction> = const { Cell::new(Direction::Neither) };
}

impl Direction {
    /// Whether the event that this thread is handling goes this way.
    pub fn is_current(self) -> bool {
        DIRECTION.get() == self
    }

    /// Runs `work`, which passes an event on in this direction.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Direction);

        impl Drop for Restore {
            fn drop(&mut self) {
                DIRECTION.set(self.0);
            }
        }

        let _restore = Restore(DIRECTION.replace(self));
        work()
    }
}
