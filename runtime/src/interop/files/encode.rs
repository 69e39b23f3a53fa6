//! Writes the lines of a trace file.

use serde::Serialize;

use super::built_in::{Writer, writer_for};
use crate::event::{AnyEvent, Value};

/// A value that can append itself as JSON.
pub trait Json {
    fn write(&self, out: &mut Vec<u8>);
}

#[inline]
pub fn json(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("plain values can be written to memory");
}

macro_rules! plain {
    ($($type:ty),+) => {$(
        impl Json for $type {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                json(self, out);
            }
        }
    )+};
}

plain!(u32, u64, [u64]);

impl Json for str {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        // With no early exit this looks at many bytes at once, and few labels need an escape.
        let is_special = |byte| byte < b' ' || byte == b'"' || byte == b'\\';
        if self.bytes().fold(false, |found, byte| found | is_special(byte)) {
            return json(self, out);
        }
        out.push(b'"');
        out.extend_from_slice(self.as_bytes());
        out.push(b'"');
    }
}

/// Where and when an event was emitted.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub time: Option<u64>,
    pub thread: u32,
    pub is_hidden: bool,
}

#[inline]
pub fn event_line(stamp: Stamp, event: &dyn AnyEvent, writer: Writer, out: &mut Vec<u8>) {
    match stamp.time {
        Some(time) => {
            out.extend_from_slice(b"{\"time\":");
            time.write(out);
            out.extend_from_slice(b",\"thread\":");
        }
        None => out.extend_from_slice(b"{\"thread\":"),
    }
    stamp.thread.write(out);
    if stamp.is_hidden {
        out.extend_from_slice(b",\"hidden\":true");
    }
    out.push(b',');
    writer(event, out);
    out.extend_from_slice(b"}\n");
}

/// A line that holds one value under one key.
pub fn keyed_line(key: &str, value: &impl Serialize, out: &mut Vec<u8>) {
    out.push(b'{');
    key.write(out);
    out.push(b':');
    json(value, out);
    out.extend_from_slice(b"}\n");
}

/// The [`Writer`] for events of every type.
pub fn any_event(event: &dyn AnyEvent, out: &mut Vec<u8>) {
    writer_for(event).unwrap_or(user_event)(event, out);
}

/// The [`Writer`] for users' events.
pub fn user_event(event: &dyn AnyEvent, out: &mut Vec<u8>) {
    path_of(event).write(out);
    out.push(b':');
    fields(event, false, out);
}

fn path_of(event: &dyn AnyEvent) -> &'static str {
    let (Ok(path) | Err(path)) = event.event_path();
    path
}

fn fields(event: &dyn AnyEvent, is_nested: bool, out: &mut Vec<u8>) {
    out.push(b'{');
    let empty = out.len();
    let mut member = |name: &str, value: Value<'_>| {
        if out.len() > empty {
            out.push(b',');
        }
        name.write(out);
        out.push(b':');
        field_value(value, out);
    };
    if is_nested {
        member("$type", Value::Text(path_of(event)));
    }
    if let Some(variant) = event.event_variant() {
        member("$variant", Value::Text(variant));
    }
    event.event_fields(&mut |field| member(field.name, field.value));
    out.push(b'}');
}

fn field_value(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::Bool(value) => json(&value, out),
        Value::Unsigned(value) => json(&value, out),
        Value::Signed(value) => json(&value, out),
        Value::F32(value) if value.is_finite() => json(&value, out),
        Value::F64(value) if value.is_finite() => json(&value, out),
        Value::Text(text) => text.write(out),
        Value::Nested(event) => fields(event, true, out),
        Value::F32(_) | Value::F64(_) | Value::Other(_) => {
            out.extend_from_slice(b"{\"$debug\":");
            format!("{value:?}").write(out);
            out.push(b'}');
        }
    }
}
