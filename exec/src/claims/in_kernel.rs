//! Tells whether this thread is inside a launch, so that a nested launch does not wait for the
//! outer one.

use std::cell::Cell;

thread_local! {
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
}

/// While this lives, the thread runs a kernel, a reducer or a listener on behalf of a launch that
/// holds claims.
pub(crate) struct InKernel(bool);

impl InKernel {
    #[inline]
    pub fn enter() -> Self {
        Self(IN_KERNEL.replace(true))
    }

    pub fn is_entered() -> bool {
        IN_KERNEL.get()
    }
}

impl Drop for InKernel {
    #[inline]
    fn drop(&mut self) {
        IN_KERNEL.set(self.0);
    }
}
