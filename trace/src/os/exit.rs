//! Work that is done when the process exits.

/// Runs `handler` when the process exits, before the handlers that were registered earlier. On Windows
/// that holds only for a return from `main`.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function that takes no arguments, and its ABI stops any unwinding.
    unsafe { libc::atexit(handler) };
}

/// Runs `handler`, perhaps twice, when Windows ends the process. Unlike [`at_exit`], this covers
/// `process::exit`. The other threads have been killed by then, and may have left locks held. Only
/// the first handler is kept.
#[cfg(all(windows, feature = "files"))]
pub fn at_shutdown(handler: fn()) {
    use std::ffi::c_void;
    use std::sync::OnceLock;

    use windows_sys::Win32::System::Threading::{FlsAlloc, FlsSetValue};

    static HANDLER: OnceLock<fn()> = OnceLock::new();

    // SAFETY: this is the function's documented signature, and it only reads a flag.
    #[link(name = "ntdll")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }

    /// Windows also calls the two hooks below when a single thread ends, so this checks which it
    /// is.
    extern "system" fn notify(_: *const c_void) {
        if RtlDllShutdownInProgress() != 0 {
            HANDLER.get().iter().for_each(|handler| handler());
        }
    }

    extern "system" fn on_tls_event(module: *const c_void, _reason: u32, _: *const c_void) {
        notify(module);
    }

    // SAFETY: the loader reads these sections as a list of TLS callbacks, and this has the type of one.
    #[unsafe(link_section = ".CRT$XLW")]
    #[used]
    static CALLBACK: extern "system" fn(*const c_void, u32, *const c_void) = on_tls_event;

    // The linker drops an object file that nothing refers to.
    let callback = std::hint::black_box(&raw const CALLBACK);
    HANDLER.get_or_init(|| handler);
    // Wine calls no TLS callback when a program ends, but does run the destructors of the exiting
    // thread's fiber-local slots. So a slot is the second hook.
    // SAFETY: the slot's value is never read, and `FlsSetValue` refuses the index of a failed `FlsAlloc`.
    unsafe { FlsSetValue(FlsAlloc(Some(notify)), callback.cast()) };
}
