//! Reads the built-in events that come in pairs, and finds the Begin that an End belongs to.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::fmt;

use wakeline_core::events::*;
use wakeline_core::internal::Handle;
use wakeline_core::{AnyEvent, Label, Value};

use crate::map::Map;

/// What lies between a Begin and its End, or a push and its pop.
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

/// What an End shares with its Begin. A region has no id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub activity: Activity,
    pub event_id: u64,
}

pub(crate) struct Begin {
    pub key: Key,
    /// For a copy, that of its destination.
    pub label: Label,
    pub dev_id: Option<u32>,
    pub bytes: u64,
}

/// An event that opens or closes something.
pub(crate) enum Edge {
    Begin(Begin),
    End(Key),
    Allocate(Allocation),
    Free(Allocation),
}

const REGION: Key = Key { activity: Activity::Region, event_id: 0 };

/// Lists each pair once, for both the reading of an event and the table of types.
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

/// The regions and operations that are open, each with a value. Regions nest on their thread.
/// An operation may end out of order, and on any thread.
pub(crate) struct Brackets<T> {
    values: Map<Handle, T>,
    in_order: BTreeSet<Handle>,
    /// The ticks of each thread's regions.
    regions: Map<u32, Vec<u64>>,
    operations: Map<Key, Handle>,
}

impl<T> Default for Brackets<T> {
    fn default() -> Self {
        let (values, in_order, regions, operations) = Default::default();
        Self { values, in_order, regions, operations }
    }
}

impl<T> Brackets<T> {
    /// Returns the value of an operation that was still open with the same key.
    pub fn open(&mut self, key: Key, handle: Handle, value: T) -> Option<T> {
        self.values.insert(handle, value);
        self.in_order.insert(handle);
        if key == REGION {
            self.regions.entry(handle.0).or_default().push(handle.1);
            return None;
        }
        let replaced = self.operations.insert(key, handle)?;
        self.remove(replaced)
    }

    pub fn close(&mut self, key: Key, thread: u32) -> Option<T> {
        let handle = if key == REGION {
            let ticks = self.regions.get_mut(&thread)?;
            let innermost = ticks.pop()?;
            // Tasks come and go without end. A few keep their entries, to spare an allocation.
            if ticks.is_empty() && self.regions.len() > 64 {
                self.regions.remove(&thread);
            }
            (thread, innermost)
        } else {
            self.operations.remove(&key)?
        };
        self.remove(handle)
    }

    fn remove(&mut self, handle: Handle) -> Option<T> {
        self.in_order.remove(&handle);
        self.values.remove(&handle)
    }

    /// Of those that are still open, the last that a thread had opened at this point.
    pub fn innermost(&self, (thread, tick): Handle) -> Option<(Handle, &T)> {
        let last = self.in_order.range((thread, 0)..=(thread, tick)).next_back()?;
        Some((*last, &self.values[last]))
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.values.get_mut(&handle)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn into_values(mut self) -> impl Iterator<Item = T> {
        self.in_order.into_iter().filter_map(move |handle| self.values.remove(&handle))
    }
}

/// The blocks that are allocated, each with a value. Empty ones may look alike.
pub(crate) struct Blocks<T>(Map<Allocation, Vec<T>>);

impl<T> Default for Blocks<T> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<T> Blocks<T> {
    pub fn allocate(&mut self, block: Allocation, value: T) {
        self.0.entry(block).or_default().push(value);
    }

    pub fn free(&mut self, block: &Allocation) -> Option<T> {
        let alike = self.0.get_mut(block)?;
        let value = alike.pop();
        if alike.is_empty() {
            self.0.remove(block);
        }
        value
    }

    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_values().flatten()
    }
}

/// The event's field of this name, if it is an unsigned integer.
pub(crate) fn number_field(event: &dyn AnyEvent, name: &str) -> Option<u64> {
    let mut found = None;
    event.event_fields(&mut |field| {
        if let (true, Value::Unsigned(number)) = (field.name == name, field.value) {
            found = Some(number);
        }
    });
    found
}
