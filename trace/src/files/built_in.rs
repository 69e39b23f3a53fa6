//! The built-in events as a file holds them. A change to this table is a change of format.

use std::any::TypeId;

use serde::Deserialize;
use serde::de::{self, MapAccess};
use wakeline_core::events::*;
use wakeline_core::internal::LogBuilder;
use wakeline_core::{AnyEvent, Label};

use super::json::{Json, json};
use super::scan::{Head, Scan, Scanner};

/// Appends `"Type":{fields}` for an event of the type that it was chosen for. The text, if
/// any, is written in place of the event's first field.
pub type Writer = fn(&dyn AnyEvent, Option<&str>, &mut Vec<u8>);

/// Appends `prefix` and an object. Each key is copied with its punctuation as one constant.
macro_rules! object {
    ($out:ident, $prefix:expr, $name:expr, $value:ident:) => {{
        let _ = ($name, $value);
        $out.extend_from_slice(concat!($prefix, "{}").as_bytes());
    }};
    ($out:ident, $prefix:expr, $name:expr, $value:ident: $first:ident $($rest:ident)*) => {{
        $out.extend_from_slice(concat!($prefix, "{\"", stringify!($first), "\":").as_bytes());
        match $name {
            Some(name) => str::write(name, $out),
            None => $value.$first.write($out),
        }
        $($out.extend_from_slice(concat!(",\"", stringify!($rest), "\":").as_bytes());
        $value.$rest.write($out);)*
        $out.push(b'}');
    }};
}

/// Reads what `object!` wrote.
macro_rules! scan_object {
    ($line:ident, $type:ident:) => {
        $line.literal("{}").map(|()| $type {})
    };
    ($line:ident, $type:ident: $first:ident $($rest:ident)*) => {{
        let $first = $line.member(concat!("{\"", stringify!($first), "\":"))?;
        $(let $rest = $line.member(concat!(",\"", stringify!($rest), "\":"))?;)*
        $line.literal("}").map(|()| $type { $first $(, $rest)* })
    }};
}

macro_rules! built_in {
    ($($event:ident { $($field:ident: $type:ty),* })+) => {
        pub enum BuiltIn {
            $($event($event),)+
        }

        /// `None` for a user's event.
        #[inline(always)]
        pub fn writer_for(event: &dyn AnyEvent) -> Option<Writer> {
            let event_type = event.event_type();
            $(if event_type == TypeId::of::<$event>() {
                return Some(|event, name, out| {
                    let event: &$event = event.downcast_ref().expect("it was chosen by this type");
                    object!(out, concat!("\"", stringify!($event), "\":"), name, event: $($field)*);
                });
            })+
            None
        }

        impl BuiltIn {
            /// Reads the value that follows the key `name`.
            pub fn read<'de, M: MapAccess<'de>>(name: &str, line: &mut M) -> Result<Self, M::Error> {
                match name {
                    $(stringify!($event) => {
                        #[derive(Deserialize)]
                        #[serde(expecting = "the fields of an event")]
                        struct Stored { $($field: $type),* }
                        let Stored { $($field),* } = line.next_value()?;
                        Ok(Self::$event($event { $($field),* }))
                    })+
                    _ => Err(de::Error::custom(format_args!("no built-in event is named {name:?}"))),
                }
            }

            /// Adds the event and returns `Some`, if it is built in and plainly written.
            #[inline]
            pub fn scan_to(head: &Head<'_>, events: &mut LogBuilder) -> Option<()> {
                let mut line = Scanner(head.fields);
                match head.event {
                    $(stringify!($event) => {
                        let event = scan_object!(line, $event: $($field)*)?;
                        line.0.is_empty().then(|| events.push(event, head.thread))
                    })+
                    _ => None,
                }
            }

            pub fn push_to(self, events: &mut LogBuilder, thread: u32) {
                match self {
                    $(Self::$event(event) => events.push(event, thread),)+
                }
            }

            pub fn boxed(self) -> Box<dyn AnyEvent> {
                match self {
                    $(Self::$event(event) => Box::new(event),)+
                }
            }
        }
    };
}

built_in! {
    BeginParallelFor { name: Label, dev_id: u32, event_id: u64 }
    EndParallelFor { event_id: u64 }
    BeginFence { name: Label, dev_id: u32, event_id: u64, cause: FenceCause }
    EndFence { event_id: u64 }
    PushRegion { name: Label }
    PopRegion {}
    BeginParallelReduce { name: Label, dev_id: u32, event_id: u64 }
    EndParallelReduce { event_id: u64 }
    BeginParallelScan { name: Label, dev_id: u32, event_id: u64 }
    EndParallelScan { event_id: u64 }
    BeginDeepCopy { dst: Allocation, src: Allocation, dev_id: u32, event_id: u64 }
    EndDeepCopy { event_id: u64 }
    AllocateData { alloc: Allocation }
    DeallocateData { alloc: Allocation }
    ProfileEvent { name: Label }
    CreateProfileSection { name: Label, section_id: u32 }
    StartProfileSection { section_id: u32 }
    StopProfileSection { section_id: u32 }
    DestroyProfileSection { section_id: u32 }
    Record { dev_id: u32, event_id: u64 }
    Wait { dev_id: u32, event_id: u64 }
    GraphCreate { graph: u64, root: u64, dev_id: u32 }
    GraphAddNode { name: Label, graph: u64, predecessor: u64, node: u64, dev_id: u32 }
    GraphAddJoin { graph: u64, predecessors: Vec<u64>, node: u64 }
    GraphInstantiate { graph: u64 }
    GraphSubmit { graph: u64, dev_id: u32 }
}

impl Json for Allocation {
    fn write(&self, out: &mut Vec<u8>) {
        let block = self;
        object!(out, "", None, block: space label address size);
    }
}

impl Scan for Allocation {
    fn scan(line: &mut Scanner<'_>) -> Option<Self> {
        scan_object!(line, Allocation: space label address size)
    }
}

impl Json for FenceCause {
    fn write(&self, out: &mut Vec<u8>) {
        json(self, out);
    }
}
