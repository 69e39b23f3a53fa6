//! The list of built-in events, at the end of this file, and the code that it generates to write
//! and read them. Changing or removing a line of the list changes the file format.
//!
//! `core/src/event/built_in/mod.rs` lists the steps for a new event.

use std::any::TypeId;

use serde::Deserialize;
use serde::de::{self, MapAccess};
use wakeline_core::events::*;
use wakeline_core::internal::LogBuilder;
use wakeline_core::{AnyEvent, Event};

use super::format::{Json, JsonScanner, Scan, ScannedLine};

/// Appends `"Type":{fields}` for events of one type. If a name is given, it is written in place of
/// the event's first field.
pub type EventWriter = fn(&dyn AnyEvent, Option<&str>, &mut Vec<u8>);

/// Something to do with each built-in type.
pub trait BuiltInVisitor {
    /// Does it for `E`.
    fn visit<E: Event + Default>(&mut self);
}

/// Appends `$prefix` and a JSON object with the listed fields of `$value`. Each key and its
/// punctuation are one constant, so they cost one copy.
macro_rules! write_object {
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

/// Reads what `write_object!` wrote.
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
    ($($event:ident { $($field:ident),* })+) => {
        /// A built-in event of any type.
        pub enum BuiltIn {
            $($event($event),)+
        }

        /// Shows `visitor` each built-in type.
        pub fn for_each_built_in(visitor: &mut impl BuiltInVisitor) {
            $(visitor.visit::<$event>();)+
        }

        /// The function that writes events of this one's type. `None` if the type is not built in.
        #[inline(always)]
        pub fn writer_for(event: &dyn AnyEvent) -> Option<EventWriter> {
            let event_type = event.event_type();
            $(if event_type == TypeId::of::<$event>() {
                return Some(|event, name, out| {
                    let event: &$event = event.downcast_ref().expect("it was chosen by this type");
                    write_object!(out, concat!("\"", stringify!($event), "\":"), name, event: $($field)*);
                });
            })+
            None
        }

        impl BuiltIn {
            /// Reads the value that follows the key `name`.
            #[allow(non_camel_case_types, reason = "each field names its own type, which is inferred")]
            pub fn read<'de, M: MapAccess<'de>>(name: &str, line: &mut M) -> Result<Self, M::Error> {
                match name {
                    $(stringify!($event) => {
                        #[derive(Deserialize)]
                        #[serde(expecting = "the fields of an event")]
                        struct Stored<$($field),*> { $($field: $field),* }
                        let Stored { $($field),* } = line.next_value()?;
                        Ok(Self::$event($event { $($field),* }))
                    })+
                    _ => Err(de::Error::custom(format_args!("no built-in event is named {name:?}"))),
                }
            }

            /// Adds the line's event to `events`, if it is built in and laid out as Wakeline writes
            /// it.
            #[inline]
            pub fn scan_to(scanned: &ScannedLine<'_>, events: &mut LogBuilder) -> Option<()> {
                let mut line = JsonScanner(scanned.fields);
                match scanned.event {
                    $(stringify!($event) => {
                        let event = scan_object!(line, $event: $($field)*)?;
                        line.0.is_empty().then(|| events.push(event, scanned.thread))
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

impl Json for Allocation {
    fn write(&self, out: &mut Vec<u8>) {
        let block = self;
        write_object!(out, "", None, block: space label address size);
    }
}

impl Scan for Allocation {
    fn scan(line: &mut JsonScanner<'_>) -> Option<Self> {
        scan_object!(line, Allocation: space label address size)
    }
}

// One line for each built-in event: its name, and its fields in the order in which a file has them.
built_in! {
    BeginParallelFor { name, dev_id, event_id }
    EndParallelFor { event_id }
    BeginFence { name, dev_id, event_id, cause }
    EndFence { event_id }
    PushRegion { name }
    PopRegion {}
    BeginParallelReduce { name, dev_id, event_id }
    EndParallelReduce { event_id }
    BeginParallelScan { name, dev_id, event_id }
    EndParallelScan { event_id }
    BeginDeepCopy { dst, src, dev_id, event_id }
    EndDeepCopy { event_id }
    AllocateData { alloc }
    DeallocateData { alloc }
    ProfileEvent { name }
    CreateProfileSection { name, section_id }
    StartProfileSection { section_id }
    StopProfileSection { section_id }
    DestroyProfileSection { section_id }
    Record { dev_id, event_id }
    Wait { dev_id, event_id }
    GraphCreate { graph, root, dev_id }
    GraphAddNode { name, graph, predecessor, node, dev_id }
    GraphAddJoin { graph, predecessors, node }
    GraphInstantiate { graph }
    GraphSubmit { graph, dev_id }
    InjectedFault { event, fault }
}
