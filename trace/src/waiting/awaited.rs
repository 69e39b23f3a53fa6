//! Fails a test that forgets the `.await` of `eventually_async!`, which would otherwise pass with only a warning.

struct NotPolled;

impl Drop for NotPolled {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking(),
            "an `eventually_async!` was never awaited, so it has checked nothing: add `.await`"
        );
    }
}

/// `wait`, which panics if it is dropped before its first poll.
pub fn must_be_awaited<F: Future>(wait: F) -> impl Future<Output = F::Output> {
    let not_polled = NotPolled;
    async move {
        std::mem::forget(not_polled);
        wait.await
    }
}
