//! Formats events, and the other lines of a trace file, as JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use wakeline_core::internal::Strand;
use wakeline_core::{AnyEvent, Value};

use super::built_in::writer_for;
use super::format::{Json, json, path_in_files};
use super::tuning::IO_BLOCK_BYTES;

/// What a line says before its event: when the event was emitted, and where.
#[derive(Clone, Copy)]
pub struct LinePrefix<'a> {
    pub time: Option<u64>,
    pub thread: u32,
    /// The `tracing` spans that the event is in.
    pub strand: Option<&'a Strand>,
    /// Whether only profiles see the event. That is so for the Begin and End of a graph's pass.
    pub is_hidden: bool,
}

/// Appends a whole line. `event` appends the part that is `"Type":{fields}`.
#[inline(always)]
pub fn event_line(prefix: LinePrefix<'_>, event: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) {
    match prefix.time {
        Some(time) => {
            out.extend_from_slice(b"{\"time\":");
            time.write(out);
            out.extend_from_slice(b",\"thread\":");
        }
        None => out.extend_from_slice(b"{\"thread\":"),
    }
    prefix.thread.write(out);
    if prefix.is_hidden {
        out.extend_from_slice(b",\"hidden\":true");
    }
    if let Some(strand) = prefix.strand.filter(|it| it.span.is_some() || it.host.is_some()) {
        write_spans(strand, out);
    }
    out.push(b',');
    event(out);
    out.extend_from_slice(b"}\n");
}

fn write_spans(strand: &Strand, out: &mut Vec<u8>) {
    if strand.span.is_some() {
        out.extend_from_slice(b",\"spans\":");
        json(&Vec::from_iter(strand.spans()), out);
    }
    if let Some(host) = strand.host {
        out.extend_from_slice(b",\"host\":");
        host.write(out);
    }
}

/// Appends a line that holds one value under one key.
pub fn keyed_line(key: &str, value: &impl Serialize, out: &mut Vec<u8>) {
    out.push(b'{');
    key.write(out);
    out.push(b':');
    json(value, out);
    out.extend_from_slice(b"}\n");
}

/// Appends `"Type":{fields}`.
pub fn any_event(event: &dyn AnyEvent, out: &mut Vec<u8>) {
    match writer_for(event) {
        Some(writer) => writer(event, None, out),
        None => user_event(event, out),
    }
}

fn user_event(event: &dyn AnyEvent, out: &mut Vec<u8>) {
    path_of(event).write(out);
    out.push(b':');
    fields(event, false, out);
}

fn path_of(event: &dyn AnyEvent) -> Cow<'static, str> {
    let (Ok(path) | Err(path)) = event.event_path();
    path_in_files(path)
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
        member("$type", Value::Text(&path_of(event)));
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
        Value::Unsigned(value) => value.write(out),
        Value::Signed(value) => json(&value, out),
        Value::F32(value) if value.is_finite() => json(&value, out),
        Value::F64(value) if value.is_finite() => json(&value, out),
        Value::Text(text) => text.write(out),
        Value::Nested(event) => fields(event, true, out),
        _ => {
            out.extend_from_slice(b"{\"$debug\":");
            format!("{value:?}").write(out);
            out.push(b'}');
        }
    }
}

/// Writes and clears `lines` once there are enough of them.
#[inline]
pub fn write_if_full(lines: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
    if lines.len() >= IO_BLOCK_BYTES {
        out.write_all(lines)?;
        lines.clear();
    }
    Ok(())
}
