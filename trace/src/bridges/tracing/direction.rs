//! Which bridge the event that a thread is handling came over, so that it does not go back.

use std::cell::Cell;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Neither,
    FromTracing,
    ToTracing,
}

thread_local! {
    static DIRECTION: Cell<Direction> = const { Cell::new(Direction::Neither) };
}

fn going<R>(direction: Direction, work: impl FnOnce() -> R) -> R {
    struct Restore(Direction);

    impl Drop for Restore {
        fn drop(&mut self) {
            DIRECTION.set(self.0);
        }
    }

    let _restore = Restore(DIRECTION.replace(direction));
    work()
}

/// Runs `work`, which emits what came from `tracing`.
pub(super) fn translating<R>(work: impl FnOnce() -> R) -> R {
    going(Direction::FromTracing, work)
}

pub(super) fn is_translating() -> bool {
    DIRECTION.get() == Direction::FromTracing
}

/// Runs `work`, which hands one of Wakeline's events to `tracing`.
pub(super) fn forwarding<R>(work: impl FnOnce() -> R) -> R {
    going(Direction::ToTracing, work)
}

pub(super) fn is_forwarding() -> bool {
    DIRECTION.get() == Direction::ToTracing
}
