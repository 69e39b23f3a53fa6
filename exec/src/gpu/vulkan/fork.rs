//! Tells whether this process was forked from the one that opened the device.
//!
//! Such a child has none of the driver's threads, so a call to the driver can hang. It shares the
//! parent's connection to the device, so freeing a resource can take it from the parent.

use std::sync::atomic::{AtomicBool, Ordering};

use wakeline_core::Result;

use super::errors::no_device;

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Makes [`is_child`] hold in each child that is forked from now on.
pub fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            IS_CHILD.store(true, Ordering::Relaxed);
        }

        static WATCHING: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler only stores to an atomic, which is allowed between a fork and an exec.
        WATCHING.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    }
}

#[inline]
pub fn is_child() -> bool {
    IS_CHILD.load(Ordering::Relaxed)
}

#[inline]
pub fn check() -> Result<()> {
    if is_child() {
        return Err(no_device("a forked child cannot use the GPU that its parent has opened"));
    }
    Ok(())
}

/// Makes `exit` in a child end before it gets to the handlers that have been registered so far.
/// The driver's are among them, and would close what the parent is still using. Only glibc tells a
/// handler the exit status, which this needs.
pub fn skip_earlier_exit_handlers() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::{c_int, c_void};

        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }

        extern "C" fn leave(status: c_int, _: *mut c_void) {
            if is_child() {
                // SAFETY: a null stream stands for all open ones, and a handler may call `_exit`.
                unsafe {
                    libc::fflush(std::ptr::null_mut());
                    libc::_exit(status);
                }
            }
        }

        // SAFETY: the declaration is glibc's, and the handler neither unwinds nor reads its argument.
        unsafe { on_exit(leave, std::ptr::null_mut()) };
    }
}
