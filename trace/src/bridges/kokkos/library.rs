//! Loads a Kokkos tool library and calls its C functions, as C++ Kokkos would.

use std::cell::Cell;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{env, ptr};

use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_NOW};
use wakeline_core::events::{Allocation, BeginDeepCopy};

use super::fence::global_fence;
use crate::nesting::{Activity, Begin};

/// The version of the Kokkos Tools interface that tools are told they are called with.
const INTERFACE_VERSION: u64 = 20240906;
/// Kokkos puts the type of a device in the top byte of its id. This is the type that Kokkos 4 calls
/// unknown.
const UNKNOWN_DEVICE: u32 = 9 << 24;
/// The bits of a Kokkos device id that number the instance.
const INSTANCE_BITS: u32 = (1 << 17) - 1;

type Address = *const c_void;
type CText = *const c_char;
type WithId = Option<unsafe extern "C" fn(u32)>;

/// The name of a memory space, ended by a NUL.
#[repr(C)]
pub struct SpaceHandle([u8; 64]);

/// The table of functions that a tool may call back. Kokkos defines only the first, a fence.
#[repr(C)]
#[derive(Clone, Copy)]
struct Actions([Option<extern "C" fn(u32)>; 32]);

type NoArguments = Option<unsafe extern "C" fn()>;
type WithText = Option<unsafe extern "C" fn(CText)>;
type BeginOperation = Option<unsafe extern "C" fn(CText, u32, *mut u64)>;
type EndOperation = Option<unsafe extern "C" fn(u64)>;
type WithBlock = Option<unsafe extern "C" fn(SpaceHandle, CText, Address, u64)>;
type BeginCopy =
    Option<unsafe extern "C" fn(SpaceHandle, CText, Address, SpaceHandle, CText, Address, u64)>;

macro_rules! symbols {
    ($($visibility:vis $name:ident: $type:ty,)+) => {
        /// A loaded tool. Each of its functions is optional.
        pub struct Library {
            pub wants_fences: bool,
            $($visibility $name: $type,)+
        }

        impl Library {
            fn of(library: &unix::Library) -> Self {
                $(let symbol = concat!("kokkosp_", stringify!($name)).as_bytes();
                // SAFETY: the interface gives the symbol this type.
                let $name = unsafe { library.get(symbol) }.ok().map(|function| *function);)+
                Self { wants_fences: true, $($name),+ }
            }
        }
    };
}

symbols! {
    init_library: Option<unsafe extern "C" fn(c_int, u64, u32, *mut c_void)>,
    request_tool_settings: Option<unsafe extern "C" fn(u32, *mut [u8; 256])>,
    // Kokkos passes the table by value, but its sampler tool expects a pointer to it. Passing both
    // serves either kind of tool.
    provide_tool_programming_interface: Option<unsafe extern "C" fn(u32, Actions, *const Actions)>,
    parse_args: Option<unsafe extern "C" fn(c_int, *mut *mut c_char)>,
    declare_metadata: Option<unsafe extern "C" fn(CText, CText)>,
    finalize_library: NoArguments,
    begin_parallel_for: BeginOperation,
    begin_parallel_reduce: BeginOperation,
    begin_parallel_scan: BeginOperation,
    begin_fence: BeginOperation,
    end_parallel_for: EndOperation,
    end_parallel_reduce: EndOperation,
    end_parallel_scan: EndOperation,
    end_fence: EndOperation,
    begin_deep_copy: BeginCopy,
    end_deep_copy: NoArguments,
    push_profile_region: WithText,
    pop_profile_region: NoArguments,
    profile_event: WithText,
    pub allocate_data: WithBlock,
    pub deallocate_data: WithBlock,
    create_profile_section: Option<unsafe extern "C" fn(CText, *mut u32)>,
    pub start_profile_section: WithId,
    pub stop_profile_section: WithId,
    pub destroy_profile_section: WithId,
}

thread_local! {
    static IN_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in the tool's code, or in a fence that the tool asked for.
pub fn is_in_call() -> bool {
    IN_CALL.get()
}

fn in_call(work: impl FnOnce()) {
    let before = IN_CALL.replace(true);
    work();
    IN_CALL.set(before);
}

/// Calls a function of the tool, if it has that one.
macro_rules! call {
    ($function:expr $(, $argument:expr)*) => {
        if let Some(function) = $function {
            // SAFETY: each caller passes the arguments that the Kokkos Tools interface gives the
            // function, and its pointers outlive the call. The library's own code is trusted, since
            // the user named it.
            in_call(|| unsafe { function($($argument),*) });
        }
    };
}

impl Library {
    /// Loads and starts the first library of a list. As in Kokkos, that library may load the next.
    ///
    /// Returns `None` if the library is Wakeline's own tool and `WAKELINE_TRACE` is set. This
    /// process then writes its trace directly.
    pub fn start(list: OsString) -> Result<Option<Self>, String> {
        extern "C" fn fence(_: u32) {
            in_call(global_fence);
        }
        static ACTIONS: Actions = {
            let mut actions = Actions([None; 32]);
            actions.0[0] = Some(fence);
            actions
        };

        let path = list.as_bytes().split(|&byte| byte == b';').find(|path| !path.is_empty());
        let path = OsStr::from_bytes(path.ok_or("the list of libraries is empty")?);
        // SAFETY: loading runs the library's initialisers, which are trusted since the user named
        // it.
        let loaded = unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) };
        let loaded = loaded.map_err(|error| format!("cannot load {path:?}: {error}"))?;
        #[cfg(feature = "files")]
        // SAFETY: the symbol is not used.
        if unsafe { loaded.get::<Address>(b"wakeline_writes_traces") }.is_ok()
            && crate::files::Stream::is_wanted()
        {
            return Ok(None);
        }
        let mut library = Self::of(Box::leak(Box::new(loaded)));

        call!(library.init_library, 0, INTERFACE_VERSION, 0, ptr::null_mut());
        let mut settings = [0; 256];
        settings[0] = 1;
        call!(library.request_tool_settings, 1, &raw mut settings);
        library.wants_fences = settings[0] != 0;
        call!(library.provide_tool_programming_interface, 1, ACTIONS, &ACTIONS);
        let arguments = arguments();
        call!(library.parse_args, arguments.len() as c_int - 1, arguments.as_mut_ptr());
        let version = text(env!("CARGO_PKG_VERSION"));
        call!(library.declare_metadata, c"Wakeline Version".as_ptr(), version.as_ptr());
        Ok(Some(library))
    }

    pub fn finalize(self) {
        call!(self.finalize_library);
    }

    /// Tells the tool of a Begin. Returns the id that the tool chose, which [`end`](Self::end) must
    /// pass back.
    pub fn begin(&self, begin: &Begin, copy: Option<&BeginDeepCopy>) -> u64 {
        let (name, mut id) = (text(&begin.label), 0);
        let dev_id = UNKNOWN_DEVICE | (begin.dev_id.unwrap_or(0) & INSTANCE_BITS);
        let begin_operation = match begin.key.activity {
            Activity::ParallelFor => self.begin_parallel_for,
            Activity::ParallelReduce => self.begin_parallel_reduce,
            Activity::ParallelScan => self.begin_parallel_scan,
            Activity::Fence => self.begin_fence,
            Activity::Region => {
                call!(self.push_profile_region, name.as_ptr());
                None
            }
            Activity::Copy => None,
        };
        call!(begin_operation, name.as_ptr(), dev_id, &raw mut id);
        if let Some(BeginDeepCopy { dst, src, .. }) = copy {
            let source = text(&src.label);
            let (to_space, to, to_at) = (space(dst), name.as_ptr(), address(dst));
            let (from_space, from, from_at) = (space(src), source.as_ptr(), address(src));
            call!(self.begin_deep_copy, to_space, to, to_at, from_space, from, from_at, dst.size);
        }
        id
    }

    pub fn end(&self, activity: Activity, id: u64) {
        match activity {
            Activity::ParallelFor => call!(self.end_parallel_for, id),
            Activity::ParallelReduce => call!(self.end_parallel_reduce, id),
            Activity::ParallelScan => call!(self.end_parallel_scan, id),
            Activity::Fence => call!(self.end_fence, id),
            Activity::Copy => call!(self.end_deep_copy),
            Activity::Region => call!(self.pop_profile_region),
        }
    }

    /// Reports `block` through `allocate_data` or `deallocate_data`.
    pub fn with_block(&self, function: WithBlock, block: &Allocation) {
        // Tools identify a block by its address. Empty blocks may share one, so they are left out.
        if block.size > 0 {
            let label = text(&block.label);
            call!(function, space(block), label.as_ptr(), address(block), block.size);
        }
    }

    pub fn marker(&self, name: &str) {
        let name = text(name);
        call!(self.profile_event, name.as_ptr());
    }

    pub fn create_section(&self, name: &str) -> u32 {
        let (name, mut id) = (text(name), 0);
        call!(self.create_profile_section, name.as_ptr(), &raw mut id);
        id
    }

    pub fn with_section(&self, function: WithId, id: Option<u32>) {
        if let Some(id) = id {
            call!(function, id);
        }
    }
}

/// A label as a C string. Kokkos's kernel timer exits on an empty name, so that gets a placeholder.
fn text(label: &str) -> CString {
    let label = if label.is_empty() { "(unnamed)".into() } else { label.replace('\0', "\u{fffd}") };
    CString::new(label).expect("each NUL was replaced")
}

fn address(block: &Allocation) -> Address {
    ptr::without_provenance(block.address as usize)
}

/// Kokkos's space-time-stack tool aborts on a memory space that is not named after a backend of
/// Kokkos, so other names get the prefix of one.
fn space(block: &Allocation) -> SpaceHandle {
    let known = ["Cuda", "HIP", "SYCL", "OpenMPTarget"];
    let is_known = block.space == "Host" || known.iter().any(|it| block.space.starts_with(it));
    let name = format!("{}{}", if is_known { "" } else { "SYCL:" }, block.space);
    let (mut handle, len) = ([0; 64], name.floor_char_boundary(63));
    handle[..len].copy_from_slice(&name.as_bytes()[..len]);
    SpaceHandle(handle)
}

/// The tool's `argv`: the program's name, the words of `KOKKOS_TOOLS_ARGS` and a null. It is
/// leaked, since the tool may keep the pointers.
fn arguments() -> &'static mut [*mut c_char] {
    let program = env::args_os().next().unwrap_or_default().into_vec();
    let line = env::var_os("KOKKOS_TOOLS_ARGS").unwrap_or_default().into_vec();
    let words = line.split(|byte| b" \t".contains(byte)).filter(|word| !word.is_empty());
    let words = [&program[..]].into_iter().chain(words).filter_map(|word| CString::new(word).ok());
    words.map(CString::into_raw).chain([ptr::null_mut()]).collect::<Vec<_>>().leak()
}
