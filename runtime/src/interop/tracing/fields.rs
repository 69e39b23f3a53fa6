//! Collects the fields of a `tracing` event or span.

use std::fmt;

use tracing::field::{Field, Visit};

use super::{FieldValue, Fields};

impl Fields {
    pub(super) fn collect(record: impl FnOnce(&mut dyn Visit)) -> Self {
        let mut collector = Collector(Self::default());
        record(&mut collector);
        collector.0
    }

    /// Removes the field that holds an event's formatted text.
    pub(super) fn take_message(&mut self) -> String {
        let is_message = |(name, value): &mut (&str, FieldValue)| {
            *name == "message" && matches!(value, FieldValue::Text(_))
        };
        match self.0.extract_if(.., is_message).next() {
            Some((_, FieldValue::Text(message))) => message,
            _ => String::new(),
        }
    }
}

struct Collector(Fields);

macro_rules! visits {
    ($($method:ident($source:ty)),+) => {$(
        fn $method(&mut self, field: &Field, value: $source) {
            self.0.0.push((field.name(), value.into()));
        }
    )+};
}

impl Visit for Collector {
    visits!(record_bool(bool), record_f64(f64), record_str(&str));
    visits!(record_i64(i64), record_u64(u64), record_i128(i128));

    fn record_u128(&mut self, field: &Field, value: u128) {
        match i128::try_from(value) {
            Ok(value) => self.record_i128(field, value),
            Err(_) => self.record_debug(field, &value),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.0.0.push((field.name(), format!("{value:?}").into()));
    }
}
