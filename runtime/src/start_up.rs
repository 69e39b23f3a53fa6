//! Connects `WAKELINE_TRACE` and `KOKKOS_TOOLS_LIBS` to the first event of the process.
//!
//! Events are emitted through `wakeline-core`, which cannot call the crates above it. So a constructor hands
//! it a function when the program is loaded. No trace is opened until an event is emitted.
//! A test that has started the program is told at once, since it must know that events may still come.

ctor::declarative::ctor! {
    // SAFETY: before `main`, this only stores a function pointer in a static, reads the environment and
    // writes a file. None of that needs the Rust runtime or another constructor.
    #[ctor(unsafe)]
    fn register() {
        wakeline_core::internal::before_first_event(start);
        #[cfg(feature = "files")]
        if !wakeline_core::internal::IS_OFF {
            wakeline_trace::__private::announce_to_test();
        }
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
