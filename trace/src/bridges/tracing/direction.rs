//! Notes whether the event that a thread is handling comes from `tracing` or goes to it. With both
//! the layer and a `Forwarder` in use, an event would otherwise go back and forth for ever.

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

fn with_direction<R>(direction: Direction, work: impl FnOnce() -> R) -> R {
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
    with_direction(Direction::FromTracing, work)
}

pub(super) fn is_translating() -> bool {
    DIRECTION.get() == Direction::FromTracing
}

/// Runs `work`, which hands one of Wakeline's events to `tracing`.
pub(super) fn forwarding<R>(work: impl FnOnce() -> R) -> R {
    with_direction(Direction::ToTracing, work)
}

pub(super) fn is_forwarding() -> bool {
    DIRECTION.get() == Direction::ToTracing
}
