//! Filters that look at one event alone. They find fields by name, so they work on users' events
//! too.

use wakeline_core::internal::short_name;
use wakeline_core::{AnyEvent, EventSet, Filter, Label, Value};

use crate::matchers::{IntoMatcher, Matcher};

/// Accepts the events whose `name` matches, and the allocations and copies whose view's label does.
/// `name` is text or a matcher, such as `regex("^axpy")`.
///
/// ```
/// # use wakeline::prelude::*;
/// let trace = Recorder::all().filter(named("b")).record(|| ["a", "b"].into_iter().for_each(marker));
/// contains_exactly!(trace, [ProfileEvent { name: "b" }]);
/// ```
pub fn named<K: 'static>(name: impl IntoMatcher<Label, K> + Send + Sync + 'static) -> Filter {
    let name = name.into_matcher();
    Filter::stateless(describe_filter("named", &name), move |event| has_text(event, "name", &name))
}

/// Accepts the events whose `event_id` matches.
pub fn with_id<K: 'static>(id: impl IntoMatcher<u64, K> + Send + Sync + 'static) -> Filter {
    let id = id.into_matcher();
    Filter::stateless(describe_filter("with_id", &id), move |event| {
        number_field(event, "event_id").is_some_and(|found| id.matches(&found))
    })
}

/// Accepts the events whose `dev_id` is this `exec.id()`. An End has no `dev_id`: to keep the Ends
/// too, wrap this filter in [`pair`](super::pair()).
pub fn on_space(dev_id: u32) -> Filter {
    Filter::stateless(format!("on_space({dev_id})"), move |event| {
        number_field(event, "dev_id") == Some(dev_id.into())
    })
}

/// Accepts the events of one type, or of an `#[event_set]`.
///
/// ```
/// # use wakeline::prelude::*;
/// let pushes = Recorder::all().filter(of_type::<PushRegion>());
/// contains_exactly!(pushes.record(|| drop(region("solve"))), [PushRegion]);
/// ```
pub fn of_type<S: EventSet + ?Sized>() -> Filter {
    let description = format!("of_type::<{}>()", short_name(std::any::type_name::<S>()));
    Filter::stateless(description, |event| S::includes(event.event_type()))
}

/// How a filter prints: as the call that made it.
pub(super) fn describe_filter<T>(function: &str, matcher: &impl Matcher<T>) -> String {
    format!("{function}({})", matcher.description())
}

/// Whether `text` matches the field of this name, or the `label` of a nested event.
fn has_text(event: &dyn AnyEvent, field_name: &str, text: &dyn Matcher<Label>) -> bool {
    let mut found = false;
    event.event_fields(&mut |field| {
        found |= match field.value {
            Value::Text(value) => field.name == field_name && text.matches(&Label::new(value)),
            Value::Nested(inner) => has_text(inner, "label", text),
            _ => false,
        };
    });
    found
}

/// The event's field of this name, if it is an unsigned integer.
pub(crate) fn number_field(event: &dyn AnyEvent, name: &str) -> Option<u64> {
    let mut found = None;
    event.event_fields(&mut |field| {
        if let (true, Value::Unsigned(number)) = (field.name == name, field.value) {
            found = Some(number);
        }
    });
    found
}
