//! Services of the operating system that `WAKELINE_TRACE` and the bridge to Kokkos tools share.

pub(crate) mod exit;

/// Prints a warning to standard error. `eprintln!` would panic if that is closed, and the test
/// harness would capture its text.
pub(crate) fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    let line = format!("wakeline: {message}\n");
    let _ = without_sigpipe(|| std::io::stderr().write_all(line.as_bytes()));
}

/// Runs `write` with SIGPIPE blocked, so that a pipe with no reader gives an error. Rust programs
/// ignore that signal, but it would kill a C++ program that has loaded the Kokkos tool.
pub(crate) fn without_sigpipe(write: impl FnOnce() -> std::io::Result<()>) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: all-zero bytes are a valid `sigset_t` and `timespec`, and each pointer is to a local.
    // Only this thread's signal mask changes, and it is restored.
    unsafe {
        let (mut pipe, mut before, no_wait) = std::mem::zeroed();
        libc::sigaddset(&mut pipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &pipe, &mut before);
        let outcome = write();
        if outcome.is_err() {
            libc::sigtimedwait(&pipe, std::ptr::null_mut(), &no_wait);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        outcome
    }
    #[cfg(not(target_os = "linux"))]
    write()
}
