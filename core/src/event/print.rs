//! Prints events the way that patterns spell them.

use std::collections::HashMap;
use std::fmt;

use super::traits::{AnyEvent, Field, Value};

impl fmt::Display for dyn AnyEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_event(f, self, &mut Verbatim)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::F32(value) => value.fmt(f),
            Self::F64(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::Nested(value) => write_event(f, *value, &mut Verbatim),
            Self::Other(value) => value.fmt(f),
        }
    }
}

/// Decides how fields are printed.
pub trait Style {
    fn shows(&self, _field: &Field<'_>) -> bool {
        true
    }

    fn write(&mut self, out: &mut dyn fmt::Write, field: &Field<'_>) -> fmt::Result {
        write!(out, "{:?}", field.value)
    }
}

/// Every field as it is.
struct Verbatim;

impl Style for Verbatim {}

/// The same text on every run: no ignored fields, and devices and graphs numbered as they first
/// appear.
#[derive(Default)]
pub struct StableStyle {
    devices: HashMap<u64, usize>,
    graphs: HashMap<u64, usize>,
}

impl Style for StableStyle {
    fn shows(&self, field: &Field<'_>) -> bool {
        !field.ignored
    }

    fn write(&mut self, out: &mut dyn fmt::Write, field: &Field<'_>) -> fmt::Result {
        match (field.name, field.value) {
            ("dev_id", Value::Unsigned(id)) if id == u64::from(u32::MAX) => out.write_str("host"),
            ("dev_id", Value::Unsigned(id)) => write_renumbered(out, &mut self.devices, id),
            ("graph", Value::Unsigned(id)) => write_renumbered(out, &mut self.graphs, id),
            (_, Value::Nested(inner)) => write_event(out, inner, self),
            (_, value) => write!(out, "{value:?}"),
        }
    }
}

fn write_renumbered(
    out: &mut dyn fmt::Write,
    seen: &mut HashMap<u64, usize>,
    id: u64,
) -> fmt::Result {
    let next = seen.len();
    write!(out, "#{}", seen.entry(id).or_insert(next))
}

/// Prints `event` as a pattern would spell it, with the fields that `style` shows.
pub fn write_event(
    out: &mut dyn fmt::Write,
    event: &dyn AnyEvent,
    style: &mut dyn Style,
) -> fmt::Result {
    out.write_str(event.event_name())?;
    if let Some(variant) = event.event_variant() {
        write!(out, "::{variant}")?;
    }
    let mut closing = "";
    let mut write_field = |field: Field<'_>| {
        let positional = field.name.starts_with(|first: char| first.is_ascii_digit());
        let shown = style.shows(&field);
        if !shown && !positional {
            return Ok(());
        }
        let brackets = if positional { ("(", ")") } else { (" { ", " }") };
        out.write_str(if closing.is_empty() { brackets.0 } else { ", " })?;
        closing = brackets.1;
        if !positional {
            write!(out, "{}: ", field.name)?;
        }
        if shown { style.write(out, &field) } else { out.write_str("_") }
    };
    let mut result = Ok(());
    event.event_fields(&mut |field| result = result.and_then(|()| write_field(field)));
    result?;
    out.write_str(closing)
}
