//! The Kokkos Tools interface, from the caller's side.

use std::cell::Cell;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{env, ptr};

use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_NOW};
use wakeline_core::events::{Allocation, BeginDeepCopy};

use crate::nesting::brackets::{Activity, Begin};

const INTERFACE_VERSION: u64 = 20240906;
/// The type of device, in the top byte of an id, that Kokkos 4 calls unknown.
const UNKNOWN_DEVICE: u32 = 9 << 24;
const INSTANCE_BITS: u32 = (1 << 17) - 1;

type Address = *const c_void;
type Text = *const c_char;
type WithId = Option<unsafe extern "C" fn(u32)>;

#[repr(C)]
struct SpaceHandle([u8; 64]);

/// What a tool may call. Only the first, a fence, is defined.
#[repr(C)]
#[derive(Clone, Copy)]
struct Actions([Option<extern "C" fn(u32)>; 32]);

type Plain = Option<unsafe extern "C" fn()>;
type WithText = Option<unsafe extern "C" fn(Text)>;
type Opening = Option<unsafe extern "C" fn(Text, u32, *mut u64)>;
type Closing = Option<unsafe extern "C" fn(u64)>;
type WithBlock = Option<unsafe extern "C" fn(SpaceHandle, Text, Address, u64)>;
type Copying =
    Option<unsafe extern "C" fn(SpaceHandle, Text, Address, SpaceHandle, Text, Address, u64)>;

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
    // Kokkos passes the actions by value, and its sampler tool reads a pointer. This serves both.
    provide_tool_programming_interface: Option<unsafe extern "C" fn(u32, Actions, *const Actions)>,
    parse_args: Option<unsafe extern "C" fn(c_int, *mut *mut c_char)>,
    declare_metadata: Option<unsafe extern "C" fn(Text, Text)>,
    finalize_library: Plain,
    begin_parallel_for: Opening,
    begin_parallel_reduce: Opening,
    begin_parallel_scan: Opening,
    begin_fence: Opening,
    end_parallel_for: Closing,
    end_parallel_reduce: Closing,
    end_parallel_scan: Closing,
    end_fence: Closing,
    begin_deep_copy: Copying,
    end_deep_copy: Plain,
    push_profile_region: WithText,
    pop_profile_region: Plain,
    profile_event: WithText,
    allocate_data: WithBlock,
    deallocate_data: WithBlock,
    create_profile_section: Option<unsafe extern "C" fn(Text, *mut u32)>,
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
            // SAFETY: the arguments are those that the interface asks for, and pointers outlive the
            // call. Beyond that, whoever names a library trusts it.
            in_call(|| unsafe { function($($argument),*) });
        }
    };
}

impl Library {
    /// Loads and starts the first library of a list. That one may load the next, as in Kokkos.
    /// `None` if it is Wakeline's own tool, and this process writes its trace without it.
    pub fn start(list: OsString) -> Result<Option<Self>, String> {
        extern "C" fn fence(_: u32) {
            in_call(super::global_fence);
        }
        static ACTIONS: Actions = {
            let mut actions = Actions([None; 32]);
            actions.0[0] = Some(fence);
            actions
        };

        let path = list.as_bytes().split(|&byte| byte == b';').find(|path| !path.is_empty());
        let path = OsStr::from_bytes(path.ok_or("the list of libraries is empty")?);
        // SAFETY: as in `call`.
        let loaded = unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) };
        let loaded = loaded.map_err(|error| format!("cannot load {path:?}: {error}"))?;
        #[cfg(feature = "files")]
        // SAFETY: the symbol is not used.
        if unsafe { loaded.get::<Address>(b"wakeline_writes_traces") }.is_ok()
            && crate::files::wanted_path().is_some()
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

    /// Returns the tool's own id, which `end` gives back to it.
    pub fn begin(&self, begin: &Begin, copy: Option<&BeginDeepCopy>) -> u64 {
        let (name, mut id) = (text(&begin.label), 0);
        let dev_id = UNKNOWN_DEVICE | (begin.dev_id.unwrap_or(0) & INSTANCE_BITS);
        let opening = match begin.key.activity {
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
        call!(opening, name.as_ptr(), dev_id, &raw mut id);
        if let Some(BeginDeepCopy { dst, src, .. }) = copy {
            let source = text(&src.label);
            let (to, from) = (name.as_ptr(), source.as_ptr());
            call!(
                self.begin_deep_copy,
                space(dst),
                to,
                at(dst),
                space(src),
                from,
                at(src),
                dst.size
            );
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

    pub fn allocate(&self, block: &Allocation) {
        Self::with_block(self.allocate_data, block);
    }

    pub fn deallocate(&self, block: &Allocation) {
        Self::with_block(self.deallocate_data, block);
    }

    fn with_block(function: WithBlock, block: &Allocation) {
        // Tools know a block by its address, which empty ones may share.
        if block.size > 0 {
            let label = text(&block.label);
            call!(function, space(block), label.as_ptr(), at(block), block.size);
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

/// The stock kernel timer exits on an empty name.
fn text(label: &str) -> CString {
    let label = if label.is_empty() { "(unnamed)".into() } else { label.replace('\0', "\u{fffd}") };
    CString::new(label).expect("each NUL was replaced")
}

fn at(block: &Allocation) -> Address {
    ptr::without_provenance(block.address as usize)
}

/// The stock space-time-stack aborts on a space that is not named after a backend of Kokkos.
fn space(block: &Allocation) -> SpaceHandle {
    let known = ["Cuda", "HIP", "SYCL", "OpenMPTarget"];
    let is_known = block.space == "Host" || known.iter().any(|it| block.space.starts_with(it));
    let name = format!("{}{}", if is_known { "" } else { "SYCL:" }, block.space);
    let (mut handle, len) = ([0; 64], name.floor_char_boundary(63));
    handle[..len].copy_from_slice(&name.as_bytes()[..len]);
    SpaceHandle(handle)
}

/// The program's name, the words of `KOKKOS_TOOLS_ARGS` and a null. A tool may keep them.
fn arguments() -> &'static mut [*mut c_char] {
    let program = env::args_os().next().unwrap_or_default().into_vec();
    let line = env::var_os("KOKKOS_TOOLS_ARGS").unwrap_or_default().into_vec();
    let words = line.split(|byte| b" \t".contains(byte)).filter(|word| !word.is_empty());
    let words = [&program[..]].into_iter().chain(words).filter_map(|word| CString::new(word).ok());
    words.map(CString::into_raw).chain([ptr::null_mut()]).collect::<Vec<_>>().leak()
}
