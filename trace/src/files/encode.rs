//! Writes the lines of a trace file.

use std::borrow::Cow;

use serde::Serialize;
use wakeline_core::internal::Strand;
use wakeline_core::{AnyEvent, Value};

use super::built_in::writer_for;
use super::json::{Json, json};
use super::paths::path_in_files;

/// Where and when an event was emitted.
#[derive(Clone, Copy)]
pub struct Stamp<'a> {
    pub time: Option<u64>,
    pub thread: u32,
    pub strand: Option<&'a Strand>,
    pub is_hidden: bool,
}

#[inline(always)]
pub fn event_line(stamp: Stamp<'_>, event: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) {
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
    if let Some(strand) = stamp.strand.filter(|it| it.span.is_some() || it.host.is_some()) {
        place_in_spans(strand, out);
    }
    out.push(b',');
    event(out);
    out.extend_from_slice(b"}\n");
}

fn place_in_spans(strand: &Strand, out: &mut Vec<u8>) {
    if strand.span.is_some() {
        out.extend_from_slice(b",\"spans\":");
        json(&Vec::from_iter(strand.spans()), out);
    }
    if let Some(host) = strand.host {
        out.extend_from_slice(b",\"host\":");
        host.write(out);
    }
}

/// A line that holds one value under one key.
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
