//! `KOKKOS_TOOLS_LIBS`: feeds a process's events to a tool library that was written for C++ Kokkos.
//!
//! `library` is the C interface. `nesting` turns the events of many threads into the one nested
//! sequence that tools expect.

mod library;
mod nesting;

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};
use std::{env, mem};

use wakeline_core::events::*;
use wakeline_core::internal::lock;
use wakeline_core::{AnyEvent, Listener, Origin, Subscription};

use crate::nesting::brackets::{Activity, Edge};
use crate::os::exit::at_exit;
use crate::os::warn;
use library::Library;
use nesting::Nesting;

/// Holding this lock is what keeps two threads from being in the tool at once.
static TOOL: Mutex<Option<Tool>> = Mutex::new(None);
/// False until the tool has started, and again once the process exits.
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static WAIT_FOR_DEVICES: OnceLock<fn()> = OnceLock::new();

struct Tool {
    library: Library,
    nesting: Nesting,
    /// The tool's id for each of ours.
    sections: HashMap<u32, u32>,
}

/// `wait_for_devices` waits for all work that has been launched, and emits nothing.
pub(crate) fn start_from_environment(wait_for_devices: fn()) {
    WAIT_FOR_DEVICES.get_or_init(|| wait_for_devices);
    let library = match chosen_list().and_then(|list| list.map_or(Ok(None), Library::start)) {
        Ok(Some(library)) => library,
        Ok(None) => return,
        Err(problem) => return warn(format_args!("no Kokkos tool is used: {problem}")),
    };
    let feed = Feed { wants_fences: library.wants_fences };
    *lock(&TOOL) = Some(Tool { library, nesting: Nesting::default(), sections: HashMap::new() });
    IS_RUNNING.store(true, Relaxed);
    at_exit(finalize);
    mem::forget(Subscription::new(feed).observing().start());
}

fn chosen_list() -> Result<Option<OsString>, String> {
    let names = ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"];
    match names.map(|name| env::var_os(name).filter(|list| !list.is_empty())) {
        [Some(new), Some(old)] if new != old => {
            Err(format!("{} is {new:?}, but {} is {old:?}", names[0], names[1]))
        }
        [new, old] => Ok(new.or(old)),
    }
}

extern "C" fn finalize() {
    // A tool may call `exit` itself, with the lock held and in no state to report.
    if IS_RUNNING.swap(false, Relaxed)
        && !library::is_in_call()
        && let Some(mut tool) = lock(&TOOL).take()
    {
        tool.nesting.close_all(&tool.library);
        tool.library.finalize();
    }
}

/// Waits for every GPU instance. The CPU has no work in flight.
///
/// The wait is the tool's and not the program's, so it is no event. As one it would change the count of
/// fences, and would order work that the program leaves unordered.
fn global_fence() {
    if let Some(wait) = WAIT_FOR_DEVICES.get().filter(|_| IS_RUNNING.load(Relaxed)) {
        wait();
    }
}

struct Feed {
    wants_fences: bool,
}

impl Listener for Feed {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        // A tool's own thread may ask for a fence while another thread is in the tool.
        if library::is_in_call() {
            return;
        }
        let edge = Edge::of(event);
        let activity = match &edge {
            Some(Edge::Begin(begin)) => Some(begin.key.activity),
            Some(Edge::End(key)) => Some(key.activity),
            _ => None,
        };
        if self.wants_fences && activity.is_some_and(|it| it.is_kernel() || it == Activity::Region)
        {
            global_fence();
        }
        let Some(Tool { library, nesting, sections }) = &mut *lock(&TOOL) else { return };
        match edge {
            Some(Edge::Begin(begin)) => {
                let copy = event.downcast_ref().map(|copy: &BeginDeepCopy| Box::new(copy.clone()));
                nesting.begin(library, origin.thread(), begin, copy);
            }
            Some(Edge::End(key)) => nesting.end(library, origin.thread(), key),
            Some(Edge::Allocate(block)) => library.allocate(&block),
            Some(Edge::Free(block)) => library.deallocate(&block),
            None => pass_on(event, library, sections),
        }
    }
}

fn pass_on(event: &dyn AnyEvent, library: &Library, sections: &mut HashMap<u32, u32>) {
    if let Some(ProfileEvent { name }) = event.downcast_ref() {
        library.marker(name);
    } else if let Some(CreateProfileSection { name, section_id }) = event.downcast_ref() {
        sections.insert(*section_id, library.create_section(name));
    } else if let Some(StartProfileSection { section_id }) = event.downcast_ref() {
        library.with_section(library.start_profile_section, sections.get(section_id).copied());
    } else if let Some(StopProfileSection { section_id }) = event.downcast_ref() {
        library.with_section(library.stop_profile_section, sections.get(section_id).copied());
    } else if let Some(DestroyProfileSection { section_id }) = event.downcast_ref() {
        library.with_section(library.destroy_profile_section, sections.remove(section_id));
    }
}
