//! Sends a process's events to the tool library that `KOKKOS_TOOLS_LIBS` names. Such libraries are
//! profilers that were written for C++ Kokkos.
//!
//! This file starts the tool and listens for events. `library` calls the tool's C functions,
//! `call_order` turns the events of many threads into the one nested sequence that tools expect,
//! and `fence` waits for the GPU when the tool needs it.

mod call_order;
mod fence;
mod library;

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, mem};

use wakeline_core::events::*;
use wakeline_core::internal::lock;
use wakeline_core::{AnyEvent, Listener, Origin, Subscription};

use crate::nesting::{Activity, Edge};
use crate::os::exit::at_exit;
use crate::os::warn;
use call_order::CallOrder;
use fence::{IS_RUNNING, WAIT_FOR_DEVICES, global_fence};
use library::Library;

/// Tools are not thread-safe, so every call into the tool is made with this lock held.
static TOOL: Mutex<Option<Tool>> = Mutex::new(None);

struct Tool {
    library: Library,
    calls: CallOrder,
    /// Maps each `section_id` of ours to the id that the tool gave the section.
    sections: HashMap<u32, u32>,
}

/// `wait_for_devices` waits for all work that has been launched, and emits nothing.
pub(crate) fn start_from_environment(wait_for_devices: fn()) {
    WAIT_FOR_DEVICES.get_or_init(|| wait_for_devices);
    let library = match library_list().and_then(|list| list.map_or(Ok(None), Library::start)) {
        Ok(Some(library)) => library,
        Ok(None) => return,
        Err(problem) => return warn(format_args!("no Kokkos tool is used: {problem}")),
    };
    let listener = ToolListener { wants_fences: library.wants_fences };
    *lock(&TOOL) = Some(Tool { library, calls: CallOrder::default(), sections: HashMap::new() });
    IS_RUNNING.store(true, Relaxed);
    at_exit(finalize);
    mem::forget(Subscription::new(listener).observing().start());
}

/// The list of tool libraries, from the variable of Kokkos 4 or that of Kokkos 3.
fn library_list() -> Result<Option<OsString>, String> {
    let names = ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"];
    match names.map(|name| env::var_os(name).filter(|list| !list.is_empty())) {
        [Some(new), Some(old)] if new != old => {
            Err(format!("{} is {new:?}, but {} is {old:?}", names[0], names[1]))
        }
        [new, old] => Ok(new.or(old)),
    }
}

extern "C" fn finalize() {
    // If the tool itself called `exit`, this thread holds the lock and the tool is in the middle of
    // a call. It is then not finalized.
    if IS_RUNNING.swap(false, Relaxed)
        && !library::is_in_call()
        && let Some(mut tool) = lock(&TOOL).take()
    {
        tool.calls.close_all(&tool.library);
        tool.library.finalize();
    }
}

struct ToolListener {
    wants_fences: bool,
}

impl Listener for ToolListener {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        // An event that the tool causes must not go back to it, since this thread may hold the
        // lock.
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
        let Some(Tool { library, calls, sections }) = &mut *lock(&TOOL) else { return };
        match edge {
            Some(Edge::Begin(begin)) => calls.begin(library, origin.thread(), begin, event),
            Some(Edge::End(key)) => calls.end(library, origin.thread(), key),
            Some(Edge::Allocate(block)) => library.with_block(library.allocate_data, &block),
            Some(Edge::Free(block)) => library.with_block(library.deallocate_data, &block),
            None => send_unpaired(event, library, sections),
        }
    }
}

/// Sends a marker or an event of a section. Tools have no function for any other event.
fn send_unpaired(event: &dyn AnyEvent, library: &Library, sections: &mut HashMap<u32, u32>) {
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
