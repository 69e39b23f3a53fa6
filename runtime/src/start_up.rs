//! Connects `WAKELINE_TRACE` and `KOKKOS_TOOLS_LIBS` to the first event of the process.
//!
//! Events are emitted through `wakeline-core`, which cannot call the crates above it. So a constructor hands
//! it a function when the program is loaded. Nothing is opened until an event is emitted.

ctor::declarative::ctor! {
    // SAFETY: before `main`, this only stores a function pointer in a static.
    #[ctor(unsafe)]
    fn register() {
        wakeline_core::internal::before_first_event(start);
    }
}

fn start() {
    wakeline_trace::__private::start_from_environment(wait_for_devices);
}

/// The CPU has no work in flight.
fn wait_for_devices() {
    #[cfg(feature = "gpu")]
    wakeline_exec::__private::wait_for_gpu();
}
