//! Formats an event of `tracing` as a log line, for the last events that a failed test shows. The
//! line is shorter than the event's `Display`, and quicker to write.

use std::fmt::{self, Write};

use wakeline_core::AnyEvent;

use super::events::{TracingEvent, TracingSpan, TracingSpanEnd};
use crate::dynamic::{FieldValue, Fields};

/// `None` for an event of another kind.
pub(crate) fn write_log_line(event: &dyn AnyEvent, out: &mut impl Write) -> Option<fmt::Result> {
    let mut write = |words: &[&str], fields: &Fields| {
        words.iter().try_for_each(|word| out.write_str(word))?;
        fields.iter().try_for_each(|(name, value)| {
            out.write_str(" ")?;
            out.write_str(name)?;
            out.write_str("=")?;
            match *value {
                FieldValue::Text(ref text) => out.write_str(text),
                _ => write!(out, "{value}"),
            }
        })
    };
    if let Some(TracingEvent { level, target, message, fields, .. }) = event.downcast_ref() {
        Some(write(&[level.as_str(), " ", target, ": ", message], fields))
    } else if let Some(TracingSpan { name, fields, .. }) = event.downcast_ref() {
        Some(write(&["span ", name], fields))
    } else {
        event
            .downcast_ref()
            .map(|TracingSpanEnd { name, fields, .. }| write(&["end of span ", name], fields))
    }
}
