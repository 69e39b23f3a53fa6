//! Tests the events of a trace against one alternative of a step.

use std::rc::Rc;

use wakeline_core::internal::Probe;
use wakeline_trace::__private::LeafBuilder;
use wakeline_trace::__private::for_rules::{DECOY, Leaf, TRACING_TYPES, only_untyped};
use wakeline_trace::{FieldValue, Trace, UntypedEvent};

use super::built_in::{BuiltIn, built_in};
use crate::datum::Datum;
use crate::pattern::{Captures, Field, Form, Operand, Term};

pub const UNTYPED: &str = "UntypedEvent";

/// What the path of a step names.
#[derive(Clone, Copy)]
pub enum StepType {
    BuiltIn(&'static BuiltIn),
    /// `UntypedEvent` itself, which is any event of the program's.
    Untyped,
    /// A type of the program's, or a variant that is written without its type.
    Named(&'static str),
    Variant(&'static str, &'static str),
}

impl StepType {
    pub fn of(path: &[&'static str]) -> Self {
        match *path {
            ["events", name] if let Some(built_in) = built_in(name) => Self::BuiltIn(built_in),
            ["events", name] => Self::Named(name),
            [.., owner, variant] => Self::Variant(owner, variant),
            [UNTYPED] => Self::Untyped,
            [name] => built_in(name).map_or(Self::Named(name), Self::BuiltIn),
            [] => Self::Named(""),
        }
    }

    /// Whether a program's event is of this type.
    pub fn has(self, event: &UntypedEvent) -> bool {
        match self {
            Self::BuiltIn(_) => false,
            Self::Untyped => true,
            Self::Named(name) => event.name == name || event.variant == Some(name),
            Self::Variant(name, variant) => event.name == name && event.variant == Some(variant),
        }
    }
}

/// `term` has passed `check_steps`.
pub fn leaf(term: &Term, captures: Rc<Captures>) -> Box<dyn Leaf<Trace> + '_> {
    let Form::Struct { path, fields } = &term.form else {
        unreachable!("the checks refuse other steps")
    };
    match StepType::of(path) {
        StepType::BuiltIn(built_in) => (built_in.leaf)(fields, captures),
        own => LeafBuilder::UNKNOWN.shape(captures, move |event, captures, probe| {
            test_untyped(own, fields, event, captures, probe)
        }),
    }
}

pub fn test_untyped(
    own: StepType,
    fields: &[Field],
    event: &UntypedEvent,
    captures: &Captures,
    probe: &mut Probe<'_>,
) -> bool {
    if let StepType::Untyped = own {
        return fields.iter().all(|field| {
            let value = match field.name {
                "name" => Datum::Text(event.name.into()),
                "path" => Datum::Text(event.path.into()),
                "variant" => Datum::of_printed(&format!("{:?}", event.variant)),
                "fields" => Datum::Dynamic(FieldValue::Nested(event.clone().into())),
                _ => field.refuse(UNTYPED, &["name", "path", "variant", "fields"]),
            };
            captures.test_field(field.name, &field.term, Operand::Datum(&value), probe)
        });
    }
    // A sample stands for events that the trace lacks, and has only their type. It is ruled out by a difference.
    if let Some(explanation) = probe.explanation.as_mut().filter(|it| it.is_of_sample()) {
        let may_match = match own {
            StepType::Variant(name, _) => event.name == name,
            StepType::Named(name) => {
                event.name == name
                    || !is_tracing(name) && !is_tracing(event.name) && event.path != DECOY
            }
            _ => false,
        };
        explanation.count += usize::from(!may_match);
        return true;
    }
    own.has(event) && captures.test_fields(fields, event, probe)
}

/// Whether this is the name of a type that the layer for `tracing` emits.
pub fn is_tracing(name: &str) -> bool {
    TRACING_TYPES.contains(&name)
}

/// `trace.only::<name>()`.
pub fn only(trace: &Trace, name: &'static str) -> Trace {
    match StepType::of(&[name]) {
        StepType::BuiltIn(built_in) => (built_in.only)(trace),
        own => only_untyped(trace, |event| own.has(event)),
    }
}
