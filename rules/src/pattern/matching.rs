//! Tests a value against a term. It makes the calls on the `Probe` that `macros/src/pattern/leaf.rs` generates,
//! in the same order, so a rule gives the verdict and the report of its macro.

use std::cell::Cell;
use std::fmt;

use serde_json::Value as Json;
use wakeline_core::internal::Probe;
use wakeline_core::{AnyEvent, Value};
use wakeline_trace::__private::for_rules::is_plain_text;
use wakeline_trace::__private::{Scalar, capture_field, under_key};
use wakeline_trace::{Capture, FieldValue};

use super::captured::Captured;
use super::term::{Field, Form, Term};
use crate::datum::{Datum, Kind};
use crate::misfits::{in_either, note_variant};
use crate::mistake::suggestion;

/// What a term is tested on.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Event(&'a dyn AnyEvent),
    Json(&'a Json),
    Datum(&'a Datum),
}

impl fmt::Debug for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Event(event) => event.fmt(f),
            Self::Json(json) => json.fmt(f),
            Self::Datum(datum) => datum.fmt(f),
        }
    }
}

impl Operand<'_> {
    #[inline]
    fn with_datum(self, visit: impl FnOnce(&Datum) -> bool) -> bool {
        match self {
            Self::Datum(datum) => visit(datum),
            Self::Json(json) => visit(&Datum::Dynamic(json.scalar().into_owned())),
            Self::Event(event) => visit(&Datum::Dynamic(FieldValue::Printed(event.to_string()))),
        }
    }
}

/// The captures of one assertion, by slot. Each has the kind of its first value, as in Rust it has one type.
pub struct Captures(pub Vec<(Capture<Captured>, Cell<Option<Kind>>)>);

impl Captures {
    pub fn new(names: &[&'static str]) -> Self {
        Self(
            names
                .iter()
                .enumerate()
                .map(|(slot, name)| (Capture::new(name, slot), Cell::new(None)))
                .collect(),
        )
    }

    /// Tests a whole event, or one side of a `|`. For a pattern with fields, the result is false only if the
    /// variant is wrong or the probe says to stop, so that a report can list every field that differs.
    pub fn test_value(&self, term: &Term, value: Operand<'_>, probe: &mut Probe<'_>) -> bool {
        match (&term.form, value) {
            (Form::Any, _) => true,
            (Form::Test(_), Operand::Event(_)) => self.test_field("", term, value, probe),
            (Form::Test(test), _) => value.with_datum(|datum| probe.whole(datum, test)),
            (Form::Keys(keys), Operand::Json(json)) => {
                keys.iter().all(|Field { name, term, .. }| {
                    under_key(probe, json, (name, term.source), |probe, child| {
                        self.test_field(name, term, Operand::Json(child), probe)
                    })
                })
            }
            (Form::Keys(keys), Operand::Datum(Datum::Dynamic(value))) => {
                keys.iter().all(|Field { name, term, .. }| {
                    under_key(probe, value, (name, term.source), |probe, child| {
                        self.test_field(
                            name,
                            term,
                            Operand::Datum(&Datum::Dynamic(child.clone())),
                            probe,
                        )
                    })
                })
            }
            (Form::Keys(_), _) => term
                .place
                .mistake(format!(
                    "{value:?} has no keys; for a struct, write its name before the braces"
                ))
                .raise(),
            (Form::Struct { path, fields }, Operand::Event(event)) => {
                let (name, variant) = (event.event_name(), event.event_variant());
                if variant.is_none() && path.last() != Some(&name) {
                    term.place
                        .mistake(format!("this field holds a value of the type `{name}`"))
                        .raise();
                }
                path.last() == Some(&variant.unwrap_or(name))
                    && self.test_fields(fields, event, probe)
            }
            (Form::Struct { path, fields }, _) => {
                value.with_datum(|datum| self.test_printed(term, path, fields, datum, probe))
            }
            (Form::Capture(..) | Form::Either(_), _) => self.test_field("", term, value, probe),
        }
    }

    /// Tests the fields of an event whose type and variant are right.
    pub fn test_fields(
        &self,
        fields: &[Field],
        event: &dyn AnyEvent,
        probe: &mut Probe<'_>,
    ) -> bool {
        fields.iter().all(|field| {
            let mut passed = None;
            event.event_fields(&mut |own| {
                if own.name == field.name {
                    passed = Some(match own.value {
                        Value::Nested(inner) => {
                            self.test_field(field.name, &field.term, Operand::Event(inner), probe)
                        }
                        value => self.test_field(
                            field.name,
                            &field.term,
                            Operand::Datum(&Datum::of_field(value)),
                            probe,
                        ),
                    });
                }
            });
            passed.unwrap_or_else(|| {
                let mut known = Vec::new();
                event.event_fields(&mut |own| known.push(own.name));
                field.refuse(event.event_variant().unwrap_or(event.event_name()), &known)
            })
        })
    }

    /// Tests a struct, a variant or a tuple that a trace holds as its `Debug` text.
    fn test_printed(
        &self,
        term: &Term,
        path: &[&str],
        fields: &[Field],
        value: &Datum,
        probe: &mut Probe<'_>,
    ) -> bool {
        let Some((name, own)) = value.destructure() else {
            if value.kind() == Kind::Dynamic {
                return false;
            }
            term.place
                .mistake(format!("this field holds {}, such as {value:?}", value.kind()))
                .raise()
        };
        path.last().inspect(|expected| note_variant(term.place, value, expected));
        name == path.last().copied().unwrap_or_default()
            && fields.iter().all(|field| match own.iter().find(|(key, _)| key == field.name) {
                Some((_, value)) => {
                    self.test_field(field.name, &field.term, Operand::Datum(value), probe)
                }
                None => {
                    field.refuse(name, &Vec::from_iter(own.iter().map(|(key, _)| key.as_str())))
                }
            })
    }

    #[inline]
    pub fn test_field(
        &self,
        name: &'static str,
        term: &Term,
        value: Operand<'_>,
        probe: &mut Probe<'_>,
    ) -> bool {
        match &term.form {
            Form::Any => true,
            Form::Test(_) if let Operand::Event(event) = value => {
                let name = event.event_name();
                term.place
                    .mistake(format!(
                        "this field has fields of its own: write `{name} {{ field: value }}`"
                    ))
                    .raise()
            }
            Form::Test(test) => value.with_datum(|datum| probe.field(name, datum, test)),
            Form::Capture(slot, test) => {
                test.as_ref().is_none_or(|test| self.test_field(name, test, value, probe))
                    && value.with_datum(|datum| {
                        capture_field(
                            probe,
                            name,
                            self.capture(*slot, term, datum),
                            &Captured::new(datum),
                        )
                    })
            }
            _ => self.test_nested(name, term, value, probe),
        }
    }

    /// A shortcut for `test_field`, where a capture can take a string of a log without a copy.
    #[inline]
    pub fn test_logged_text(
        &self,
        field: &Field,
        text: &'static str,
        probe: &mut Probe<'_>,
    ) -> Option<bool> {
        let Form::Capture(slot, None) = field.term.form else { return None };
        is_plain_text(text)
            .then(|| capture_field(probe, field.name, &self.0[slot].0, &Captured::LoggedText(text)))
    }

    fn test_nested(
        &self,
        name: &'static str,
        term: &Term,
        value: Operand<'_>,
        probe: &mut Probe<'_>,
    ) -> bool {
        probe.enter(name);
        let passed = match &term.form {
            Form::Either(terms) => in_either(term.place, || {
                terms.iter().any(|term| self.test_value(term, value, &mut Probe::default()))
            }),
            _ => self.test_value(term, value, probe),
        };
        probe.leave(passed, term.source, &value)
    }

    /// The capture in `slot`, if it can take `value`. A value of another kind would never be equal, and a claim of
    /// absence would pass unchecked.
    #[inline]
    fn capture(&self, slot: usize, term: &Term, value: &Datum) -> &Capture<Captured> {
        let (capture, known) = &self.0[slot];
        // One enum may have variants with and without fields.
        let kind = if value.kind() == Kind::Variant { Kind::Dynamic } else { value.kind() };
        match known.replace(Some(kind)) {
            Some(other) if other != kind => term
                .place
                .mistake(format!("this capture takes {kind} here, and {other} elsewhere"))
                .raise(),
            _ => capture,
        }
    }
}

impl Field {
    /// Raises the mistake that the type `owner` has only the `known` fields, and not this one.
    pub fn refuse(&self, owner: &str, known: &[&str]) -> ! {
        let owner = if owner.is_empty() { "the tuple".into() } else { format!("`{owner}`") };
        self.place
            .mistake(format!(
                "{owner} has no field `{}`; {}",
                self.name,
                suggestion(self.name, known)
            ))
            .raise()
    }
}
