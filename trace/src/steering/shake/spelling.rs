//! Writes events as the steps of a `force_order!`, with as few fields as tell them apart.

use std::fmt;

use wakeline_core::{AnyEvent, Field, Value};

use crate::map::{Map, Set};

/// Fields whose values are drawn from counters, and so differ in the test that the order is pasted into.
const COUNTED: [&str; 4] = ["event_id", "dev_id", "section_id", "graph"];

/// A step: an event's type and variant, and some of its fields.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spelling {
    head: String,
    /// How many fields the event has, if they are positional.
    positions: usize,
    fields: Vec<FieldTest>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct FieldTest {
    name: &'static str,
    /// Whether it is one of the `fields` of a `tracing` event.
    is_key: bool,
    /// What stands for the field in a pattern.
    term: String,
}

impl FieldTest {
    fn is_plain(&self) -> bool {
        !self.term.starts_with('|')
    }
}

impl Spelling {
    /// The event with all fields that a step could test.
    pub fn of(event: &dyn AnyEvent) -> Self {
        let variant = event.event_variant().map(|it| format!("::{it}")).unwrap_or_default();
        let mut own = Self {
            head: format!("{}{}{variant}", event.event_name(), type_arguments(event)),
            positions: 0,
            fields: Vec::new(),
        };
        let keys = keys_of(event);
        event.event_fields(&mut |Field { name, value, ignored }| {
            own.positions += usize::from(name.starts_with(|first: char| first.is_ascii_digit()));
            if ignored || COUNTED.contains(&name) || keys.is_some() && name == "fields" {
                return;
            }
            let term = match value {
                Value::Bool(_) | Value::Unsigned(_) | Value::Signed(_) | Value::Text(_) => {
                    format!("{value:?}")
                }
                Value::Nested(inner) => Self::of(inner).to_string(),
                // `Debug` gives no path for a type, so its text may be no pattern.
                _ => format!(r#"|it| format!("{{it:?}}") == {:?}"#, format!("{value:?}")),
            };
            own.fields.push(FieldTest { name, is_key: false, term });
        });
        own.fields.extend(keys.into_iter().flatten());
        own
    }

    /// Whether this step accepts the event that is spelt `event`.
    pub fn accepts(&self, event: &Self) -> bool {
        self.head == event.head && self.fields.iter().all(|field| event.fields.contains(field))
    }

    pub fn without_fields(&self) -> Self {
        Self { fields: Vec::new(), ..self.clone() }
    }
}

/// `::<u8, String>` for a generic event, with no paths.
fn type_arguments(event: &dyn AnyEvent) -> String {
    let Some((_, arguments)) = event.event_path().ok().and_then(|path| path.split_once('<')) else {
        return String::new();
    };
    let words = arguments.split_inclusive(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
    words.fold("::<".into(), |text, word| text + word.rsplit("::").next().unwrap_or(word))
}

fn identifier(name: &str) -> String {
    const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false \
        final fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct \
        trait true try type typeof unsafe unsized use virtual where while yield";
    format!("{}{name}", if KEYWORDS.split(' ').any(|it| it == name) { "r#" } else { "" })
}

#[cfg(feature = "tracing")]
fn keys_of(event: &dyn AnyEvent) -> Option<Vec<FieldTest>> {
    use crate::dynamic::FieldValue;
    use crate::tracing::{TracingEvent, TracingSpan, TracingSpanEnd};

    let fields = (event.downcast_ref().map(|it: &TracingEvent| &it.fields))
        .or_else(|| event.downcast_ref().map(|it: &TracingSpan| &it.fields))
        .or_else(|| event.downcast_ref().map(|it: &TracingSpanEnd| &it.fields))?;
    let test = |(name, value): (_, &FieldValue)| {
        let is_literal =
            matches!(value, FieldValue::Bool(_) | FieldValue::Int(_) | FieldValue::Text(_));
        is_literal.then(|| FieldTest { name, is_key: true, term: format!("{value:?}") })
    };
    Some(fields.iter().filter_map(test).collect())
}

#[cfg(not(feature = "tracing"))]
fn keys_of(_: &dyn AnyEvent) -> Option<Vec<FieldTest>> {
    None
}

/// A step for each event, with its name or message, and with the fields in which it differs from other events
/// of its type. With `other_run`, only with values that occur there too, which leaves out addresses and times.
pub fn steps(events: &[Spelling], other_run: Option<&[Spelling]>) -> Vec<Spelling> {
    fn tests(event: &Spelling) -> impl Iterator<Item = (&str, &FieldTest)> {
        event.fields.iter().map(|field| (&*event.head, field))
    }
    let recurring = other_run.map(|events| events.iter().flat_map(tests).collect::<Set<_>>());
    let mut groups = Map::<_, Vec<_>>::default();
    for event in events.iter().collect::<Set<_>>() {
        groups.entry(&event.head).or_default().push(event);
    }
    // Each round splits a group of events by one field, so each event is looked at once for each field.
    let mut chosen = Map::<&Spelling, Vec<&FieldTest>>::default();
    for is_plain in [true, false] {
        for index in 0..events.iter().map(|event| event.fields.len()).max().unwrap_or(0) {
            for group in groups.values() {
                let usable = |event: &&'_ Spelling| {
                    let field =
                        event.fields.get(index).filter(|field| field.is_plain() == is_plain)?;
                    recurring
                        .as_ref()
                        .is_none_or(|all| all.contains(&(&*event.head, field)))
                        .then_some(())
                };
                let mut values = Map::<_, Set<_>>::default();
                for event in group {
                    let so_far = chosen.get(event).cloned().unwrap_or_default();
                    values.entry(so_far).or_default().insert(event.fields.get(index));
                }
                for &event in group.iter().filter(|event| usable(event).is_some()) {
                    let (own, field) = (chosen.entry(event).or_default(), &event.fields[index]);
                    if values[&*own].len() > 1
                        || is_plain && matches!(field.name, "name" | "message")
                    {
                        own.push(field);
                    }
                }
            }
        }
    }
    let step = |event: &Spelling| {
        let fields = chosen.get(event).into_iter().flatten().map(|&field| field.clone()).collect();
        Spelling { fields, ..event.without_fields() }
    };
    events.iter().map(step).collect()
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (keys, own): (Vec<_>, Vec<_>) = self.fields.iter().partition(|field| field.is_key);
        let keys: Vec<_> = keys.iter().map(|key| format!("{:?}: {}", key.name, key.term)).collect();
        let term_at = |position: usize| {
            own.iter().find(|it| it.name == position.to_string()).map_or("_", |it| &it.term)
        };
        let mut named: Vec<_> =
            own.iter().map(|field| format!("{}: {}", identifier(field.name), field.term)).collect();
        named.extend((!keys.is_empty()).then(|| format!("fields: {{ {} }}", keys.join(", "))));
        match self.positions {
            _ if named.is_empty() => f.write_str(&self.head),
            0 => write!(f, "{} {{ {} }}", self.head, named.join(", ")),
            count => {
                write!(f, "{}({})", self.head, Vec::from_iter((0..count).map(term_at)).join(", "))
            }
        }
    }
}
