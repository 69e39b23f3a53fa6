//! Fails a test that forgets the `.await` of `eventually_async!`, which would otherwise pass with only a warning.

use std::panic::Location;

struct NotPolled(&'static Location<'static>);

impl Drop for NotPolled {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking(),
            "the `eventually_async!` at {} was never awaited, so it has checked nothing: add `.await`",
            self.0
        );
    }
}

/// `wait`, which panics if it is dropped before its first poll.
#[track_caller]
pub fn must_be_awaited<F: Future>(wait: F) -> impl Future<Output = F::Output> {
    let not_polled = NotPolled(Location::caller());
    async move {
        std::mem::forget(not_polled);
        wait.await
    }
}
