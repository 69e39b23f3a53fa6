//! Recognizes the built-in events that come in pairs.

use std::any::TypeId;
use std::fmt;

use wakeline_core::events::*;
use wakeline_core::{AnyEvent, Label};

/// The kind of thing that a Begin and its End, or a push and its pop, enclose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Activity {
    /// A region.
    Region,
    /// A `parallel_for`.
    ParallelFor,
    /// A reduction.
    ParallelReduce,
    /// A scan.
    ParallelScan,
    /// A copy.
    Copy,
    /// A fence.
    Fence,
}

impl Activity {
    /// Whether it is a `parallel_for`, a reduction or a scan.
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::ParallelFor | Self::ParallelReduce | Self::ParallelScan)
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Region => "region",
            Self::ParallelFor => "for",
            Self::ParallelReduce => "reduce",
            Self::ParallelScan => "scan",
            Self::Copy => "copy",
            Self::Fence => "fence",
        })
    }
}

/// What identifies the Begin that an End belongs to. Regions have no id, and all share one key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub activity: Activity,
    pub event_id: u64,
}

/// The fields of any Begin or push.
pub(crate) struct Begin {
    pub key: Key,
    /// For a copy, the label of its destination.
    pub label: Label,
    /// `None` for a region.
    pub dev_id: Option<u32>,
    /// The size of a copy, or 0.
    pub bytes: u64,
}

/// An event that opens or closes something.
pub(crate) enum Edge {
    Begin(Begin),
    End(Key),
    Allocate(Allocation),
    Free(Allocation),
}

pub(super) const REGION: Key = Key { activity: Activity::Region, event_id: 0 };

/// Defines `Edge::of` and `Edge::partner` from one list of the pairs.
macro_rules! pairs {
    ($($open:ty, $close:ty: |$it:ident| $opened:expr, $closed:expr;)+) => {
        impl Edge {
            pub fn of(event: &dyn AnyEvent) -> Option<Self> {
                let event_type = event.event_type();
                $(if event_type == TypeId::of::<$open>() {
                    return event.downcast_ref().map(|$it: &$open| $opened);
                }
                if event_type == TypeId::of::<$close>() {
                    return event.downcast_ref().map(|$it: &$close| $closed);
                })+
                None
            }

            /// The other type of the pair that this type is in.
            pub fn partner(event_type: TypeId) -> Option<TypeId> {
                $(if event_type == TypeId::of::<$open>() {
                    return Some(TypeId::of::<$close>());
                }
                if event_type == TypeId::of::<$close>() {
                    return Some(TypeId::of::<$open>());
                })+
                None
            }
        }
    };
}

pairs! {
    PushRegion, PopRegion: |_it|
        Self::Begin(Begin { key: REGION, label: _it.name.clone(), dev_id: None, bytes: 0 }),
        Self::End(REGION);
    BeginParallelFor, EndParallelFor: |it|
        Self::begin(Activity::ParallelFor, it.event_id, &it.name, it.dev_id, 0),
        Self::end(Activity::ParallelFor, it.event_id);
    BeginParallelReduce, EndParallelReduce: |it|
        Self::begin(Activity::ParallelReduce, it.event_id, &it.name, it.dev_id, 0),
        Self::end(Activity::ParallelReduce, it.event_id);
    BeginParallelScan, EndParallelScan: |it|
        Self::begin(Activity::ParallelScan, it.event_id, &it.name, it.dev_id, 0),
        Self::end(Activity::ParallelScan, it.event_id);
    BeginFence, EndFence: |it|
        Self::begin(Activity::Fence, it.event_id, &it.name, it.dev_id, 0),
        Self::end(Activity::Fence, it.event_id);
    BeginDeepCopy, EndDeepCopy: |it|
        Self::begin(Activity::Copy, it.event_id, &it.dst.label, it.dev_id, it.dst.size),
        Self::end(Activity::Copy, it.event_id);
    AllocateData, DeallocateData: |it|
        Self::Allocate(it.alloc.clone()),
        Self::Free(it.alloc.clone());
}

impl Edge {
    /// The id of the operation that this ends.
    pub fn ended_id(&self) -> Option<u64> {
        match self {
            Self::End(key) if *key != REGION => Some(key.event_id),
            _ => None,
        }
    }

    fn begin(activity: Activity, event_id: u64, label: &Label, dev_id: u32, bytes: u64) -> Self {
        let key = Key { activity, event_id };
        Self::Begin(Begin { key, label: label.clone(), dev_id: Some(dev_id), bytes })
    }

    fn end(activity: Activity, event_id: u64) -> Self {
        Self::End(Key { activity, event_id })
    }
}
