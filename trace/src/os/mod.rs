//! What the observers that the environment starts need of the operating system.

pub(crate) mod exit;

/// Tells of a problem that must not stop the program. `eprintln!` can panic, and tests swallow it.
pub(crate) fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    let line = format!("wakeline: {message}\n");
    let _ = without_sigpipe(|| std::io::stderr().write_all(line.as_bytes()));
}

/// Makes a pipe that has lost its reader an error. In a C++ program it would be a fatal signal.
pub(crate) fn without_sigpipe(write: impl FnOnce() -> std::io::Result<()>) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: zeros are valid sets and times, and only this thread's mask changes, for a while.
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
