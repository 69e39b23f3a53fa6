//! Work that is done when the process exits.

/// Runs `handler` when the process exits, before the handlers that were registered earlier. On Windows
/// that holds only for a return from `main`.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function that takes no arguments, and its ABI stops any unwinding.
    unsafe { libc::atexit(handler) };
}

/// Runs `handler` when Windows unloads this module, which also follows a `process::exit`. The process's
/// other threads have then been killed, and may have left locks taken. Only one handler is kept.
#[cfg(all(windows, feature = "files"))]
pub fn at_unload(handler: fn()) {
    use std::ffi::c_void;
    use std::sync::OnceLock;

    use windows_sys::Win32::System::SystemServices::DLL_PROCESS_DETACH;

    static HANDLER: OnceLock<fn()> = OnceLock::new();

    extern "system" fn notify(_module: *mut c_void, reason: u32, _: *mut c_void) {
        if reason == DLL_PROCESS_DETACH {
            HANDLER.get().iter().for_each(|handler| handler());
        }
    }

    // SAFETY: the loader reads these sections as a list of TLS callbacks, and this has the type of one.
    #[unsafe(link_section = ".CRT$XLW")]
    #[used]
    static CALLBACK: extern "system" fn(*mut c_void, u32, *mut c_void) = notify;

    // The linker drops an object file that nothing refers to.
    std::hint::black_box(&CALLBACK);
    HANDLER.get_or_init(|| handler);
}
