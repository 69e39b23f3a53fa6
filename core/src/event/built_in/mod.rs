//! The built-in events. Trace files know them by name, so a name must never change.
//!
//! # Adding one
//!
//! 1. Define it below, with the same derives as the others. `wakeline::events` and the prelude then have it.
//! 2. Add a line `Name { field, .. }` at the end of `trace/src/files/built_in.rs`. A test fails until you do. A
//!    field of a new type also needs that file's `Json` and `Scan`, and `Deserialize`.
//! 3. Emit it: a space does that with `emit_with`, or with `operation` for a Begin and its End.
//! 4. A Begin and its End need more:
//!    - List them in `with_pairs!`, in `core/src/event/pair.rs`.
//!    - In `trace/src/nesting/edge.rs`, list them in `pairs!` and give them an `Activity`. The compiler then shows
//!      each place that must know it: profiles, `check`, `diff` and exports.
//!    - If they stand for work on an instance, add them to `Needs::Timeline` in
//!      `trace/src/happens_before/needs.rs`, and the Begin to `BEGINS` in `core/src/dispatch/record.rs` if a graph
//!      can hold that work.
//! 5. Test that both spaces emit it, in `tests/tests/spaces/events.rs`.
//! 6. Add it to the table of built-in events in `docs/patterns.md`, and to `CHANGELOG.md`.

mod graph;

pub use graph::*;

use wakeline_macros::CoreEvent as Event;

use super::label::Label;

/// The `dev_id` of a [`Wait`] in which the host waits.
pub const HOST: u32 = u32::MAX;

/// Why a fence happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum FenceCause {
    /// The program asked for it.
    #[default]
    Explicit,
    /// A reduction or a scan returned its result to the host.
    ReductionResult,
    /// The host read a view.
    ReadBack,
    /// A timer was read.
    Timer,
    /// A pipeline waited for its work.
    Pipeline,
    /// A space waited because too much work was in flight, or the work held too much memory.
    Backpressure,
    /// A Kokkos tool library asked for it.
    Tool,
    /// C++ Kokkos waited for a purpose of its own, such as a copy or a free.
    Internal,
    /// A copy from the host was too large to be staged at once.
    Upload,
    /// The last clone of an instance was dropped with work that no fence had waited for.
    Drop,
    /// The GPU refused an allocation, so the host waited for every instance before a second try.
    OutOfMemory,
}

/// A `parallel_for` is being launched.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct BeginParallelFor {
    /// The kernel's label.
    pub name: Label,
    /// The instance that it runs on.
    pub dev_id: u32,
    /// The id that its End repeats.
    pub event_id: u64,
}

/// A `parallel_for` has been launched. On a GPU it may still be running.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct EndParallelFor {
    /// The id of its Begin.
    pub event_id: u64,
}

/// A reduction is being launched.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct BeginParallelReduce {
    /// The kernel's label.
    pub name: Label,
    /// The instance that it runs on.
    pub dev_id: u32,
    /// The id that its End repeats.
    pub event_id: u64,
}

/// A reduction has been launched. On a GPU it may still be running.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct EndParallelReduce {
    /// The id of its Begin.
    pub event_id: u64,
}

/// A scan is being launched.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct BeginParallelScan {
    /// The kernel's label.
    pub name: Label,
    /// The instance that it runs on.
    pub dev_id: u32,
    /// The id that its End repeats.
    pub event_id: u64,
}

/// A scan has been launched. On a GPU it may still be running.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct EndParallelScan {
    /// The id of its Begin.
    pub event_id: u64,
}

/// The host starts to wait for an instance.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct BeginFence {
    /// The fence's label.
    pub name: Label,
    /// The instance that is waited for.
    pub dev_id: u32,
    /// The id that its End repeats.
    pub event_id: u64,
    /// Why the host waits.
    pub cause: FenceCause,
}

/// The host has finished waiting.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct EndFence {
    /// The id of its Begin.
    pub event_id: u64,
}

/// A block of memory, as other events describe it.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize))]
pub struct Allocation {
    /// The name of its memory space.
    pub space: Label,
    /// Its view's label.
    pub label: Label,
    /// Where it is. This differs between runs, so `partial()` and a printed trace leave it out.
    #[event(ignore)]
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// Memory was allocated.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct AllocateData {
    /// The new block.
    #[event(nested)]
    pub alloc: Allocation,
}

/// Memory was freed.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct DeallocateData {
    /// The freed block.
    #[event(nested)]
    pub alloc: Allocation,
}

/// A copy is being launched.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct BeginDeepCopy {
    /// What is written.
    #[event(nested)]
    pub dst: Allocation,
    /// What is read.
    #[event(nested)]
    pub src: Allocation,
    /// The instance that it runs on.
    #[event(id)]
    pub dev_id: u32,
    /// The id that its End repeats.
    #[event(id)]
    pub event_id: u64,
}

/// A copy has been launched.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct EndDeepCopy {
    /// The id of its Begin.
    pub event_id: u64,
}

/// A section was created. Unlike a region, it may be started and stopped many times.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct CreateProfileSection {
    /// The section's name.
    pub name: Label,
    /// The id that its other events repeat.
    pub section_id: u32,
}

/// A section was started.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct StartProfileSection {
    /// The id from its [`CreateProfileSection`].
    pub section_id: u32,
}

/// A section was stopped.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct StopProfileSection {
    /// The id from its [`CreateProfileSection`].
    pub section_id: u32,
}

/// A section was destroyed.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct DestroyProfileSection {
    /// The id from its [`CreateProfileSection`].
    pub section_id: u32,
}

/// A region was opened. Regions nest on each thread.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct PushRegion {
    /// The region's name.
    pub name: Label,
}

/// The thread's innermost region was closed.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct PopRegion;

/// A marker.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct ProfileEvent {
    /// The marker's text.
    pub name: Label,
}

/// A point in the work of an instance was marked, so that others can wait for it.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct Record {
    /// The instance that was marked.
    pub dev_id: u32,
    /// The id that each [`Wait`] for it repeats.
    pub event_id: u64,
}

/// An instance or the host waits for a [`Record`].
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct Wait {
    /// The instance that waits, or [`HOST`].
    pub dev_id: u32,
    /// The id of the [`Record`].
    pub event_id: u64,
}

/// A test has made the event before this one fail, with `inject` or `inject_panic`.
#[derive(Event, Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct InjectedFault {
    /// The name of that event's variant, or of its type if it is a struct.
    pub event: Label,
    /// The error as `Debug` prints it, or the message of the panic.
    pub fault: Label,
}
