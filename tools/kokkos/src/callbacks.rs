//! The functions that Kokkos 3 to 5 look up in a tool.
//!
//! Kokkos must pass what its interface promises: strings that end in a NUL, and pointers that may
//! be written during the call.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::__private::TraceStream;
use wakeline::__private::kokkos_labels::fence_cause;
use wakeline::events::*;
use wakeline::{Event, Label};

use crate::translate;

/// A string from Kokkos, valid during the call.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct CText(*const c_char);

impl CText {
    #[inline]
    fn text(&self) -> Cow<'_, str> {
        if self.0.is_null() {
            return "".into();
        }
        // SAFETY: only Kokkos makes a `CText`, and none is kept.
        text(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    fn label(self) -> Label {
        Label::new(&self.text())
    }
}

#[inline]
fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The name of a memory space. What follows its NUL, and the last byte, may be uninitialised.
#[repr(C)]
struct SpaceHandle([std::mem::MaybeUninit<u8>; 64]);

impl SpaceHandle {
    fn block(&self, name: CText, address: *const c_void, size: u64) -> Allocation {
        // SAFETY: Kokkos has written the bytes up to the NUL, or else the first 63.
        let bytes = self.0[..63].iter().map(|byte| unsafe { byte.assume_init() });
        let len = bytes.take_while(|&byte| byte != 0).count();
        // SAFETY: those bytes were just read.
        let space = Label::new(&text(unsafe { self.0[..len].assume_init_ref() }));
        Allocation { space, label: name.label(), address: address.addr() as u64, size }
    }
}

/// A `DualView` copied its data to one side.
#[derive(Event, Debug, Clone)]
struct DualViewSync {
    label: Label,
    on_device: bool,
}

/// A `DualView` was marked as changed on one side.
#[derive(Event, Debug, Clone)]
struct DualViewModify {
    label: Label,
    on_device: bool,
}

/// Runs `work` and ignores a panic, which would otherwise abort the C++ program. The panic hook has
/// printed its message.
#[inline]
fn catch_panics(work: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

#[inline]
fn write<E: Event>(event: impl FnOnce() -> E) {
    if let Some(stream) = TraceStream::get() {
        catch_panics(|| stream.write(&event(), None, translate::thread()));
    }
}

/// Like [`write`], for frequent events. `event` builds one with an empty name, and the stream
/// writes `name` in its place. That saves making a `Label`, which allocates if the text is long.
#[inline]
fn write_named<E: Event>(name: CText, event: impl FnOnce(&str) -> E) {
    if let Some(stream) = TraceStream::get() {
        catch_panics(|| {
            let name = name.text();
            stream.write(&event(&name), Some(&name), translate::thread());
        });
    }
}

fn print_error(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// A Rust program that loads this library looks for this symbol, so as not to write its trace
/// twice.
#[unsafe(no_mangle)]
extern "C" fn wakeline_writes_traces() {}

#[unsafe(no_mangle)]
extern "C" fn kokkosp_init_library(_position: c_int, _version: u64, _: u32, _: *mut c_void) {
    catch_panics(|| {
        if !TraceStream::is_wanted() {
            print_error("wakeline: no trace is written; set WAKELINE_TRACE to a path\n");
        }
        TraceStream::start(true);
    });
}

#[unsafe(no_mangle)]
extern "C" fn kokkosp_finalize_library() {
    catch_panics(|| TraceStream::get().iter().for_each(|stream| stream.finish()));
}

#[unsafe(no_mangle)]
extern "C" fn kokkosp_declare_metadata(key: CText, value: CText) {
    if let Some(stream) = TraceStream::get() {
        catch_panics(|| stream.declare(&key.text(), &value.text()));
    }
}

#[unsafe(no_mangle)]
extern "C" fn kokkosp_print_help(_program: CText) {
    print_error(
        "Wakeline writes this program's events to the file that WAKELINE_TRACE names.\n\
         In the path, %p stands for the process id and %r for the MPI rank.\n",
    );
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kokkosp_request_tool_settings(_: u32, requires_global_fencing: *mut bool) {
    // SAFETY: the settings start with this flag.
    unsafe { requires_global_fencing.write(false) };
}

macro_rules! operations {
    ($($begin:ident, $end:ident: $Begin:ident { $($more:ident: $of:path)? }, $End:ident;)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $begin(name: CText, dev_id: u32, id: *mut u64) {
            let (dev_id, event_id) = (translate::dev_id(dev_id), translate::next_event_id());
            // SAFETY: Kokkos lends the id for this.
            unsafe { id.write(event_id) };
            write_named(name, |_name| $Begin { $($more: $of(_name),)? name: "".into(), dev_id, event_id });
        }

        #[unsafe(no_mangle)]
        extern "C" fn $end(event_id: u64) {
            write(|| $End { event_id });
        }
    )+};
}

operations! {
    kokkosp_begin_parallel_for, kokkosp_end_parallel_for: BeginParallelFor {}, EndParallelFor;
    kokkosp_begin_parallel_reduce, kokkosp_end_parallel_reduce: BeginParallelReduce {}, EndParallelReduce;
    kokkosp_begin_parallel_scan, kokkosp_end_parallel_scan: BeginParallelScan {}, EndParallelScan;
    kokkosp_begin_fence, kokkosp_end_fence: BeginFence { cause: fence_cause }, EndFence;
}

macro_rules! events {
    ($($symbol:ident($($argument:ident: $type:ty),*) => $event:expr;)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $symbol($($argument: $type),*) {
            write(|| $event);
        }
    )+};
}

events! {
    kokkosp_pop_profile_region() => PopRegion;
    kokkosp_profile_event(name: CText) => ProfileEvent { name: name.label() };
    kokkosp_allocate_data(space: SpaceHandle, name: CText, address: *const c_void, size: u64)
        => AllocateData { alloc: space.block(name, address, size) };
    kokkosp_deallocate_data(space: SpaceHandle, name: CText, address: *const c_void, size: u64)
        => DeallocateData { alloc: space.block(name, address, size) };
    kokkosp_begin_deep_copy(
        dst_space: SpaceHandle, dst_name: CText, dst_address: *const c_void,
        src_space: SpaceHandle, src_name: CText, src_address: *const c_void, size: u64
    ) => BeginDeepCopy {
        dst: dst_space.block(dst_name, dst_address, size),
        src: src_space.block(src_name, src_address, size),
        dev_id: HOST,
        event_id: translate::begin_copy(),
    };
    kokkosp_end_deep_copy() => EndDeepCopy { event_id: translate::end_copy() };
    kokkosp_start_profile_section(section_id: u32) => StartProfileSection { section_id };
    kokkosp_stop_profile_section(section_id: u32) => StopProfileSection { section_id };
    kokkosp_destroy_profile_section(section_id: u32) => DestroyProfileSection { section_id };
    kokkosp_dual_view_sync(name: CText, _data: *const c_void, on_device: bool)
        => DualViewSync { label: name.label(), on_device };
    kokkosp_dual_view_modify(name: CText, _data: *const c_void, on_device: bool)
        => DualViewModify { label: name.label(), on_device };
}

#[unsafe(no_mangle)]
extern "C" fn kokkosp_push_profile_region(name: CText) {
    write_named(name, |_| PushRegion { name: "".into() });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kokkosp_create_profile_section(name: CText, id: *mut u32) {
    let section_id = translate::next_section_id();
    // SAFETY: Kokkos lends the id for this.
    unsafe { id.write(section_id) };
    write(|| CreateProfileSection { name: name.label(), section_id });
}
