//! The filter that keeps what happens while a section is started.

use std::any::TypeId;
use std::sync::Mutex;

use wakeline_core::events::{
    CreateProfileSection, DestroyProfileSection, StartProfileSection, StopProfileSection,
};
use wakeline_core::internal::{Decision, Includes, Rule, lock};
use wakeline_core::{AnyEvent, Filter, Label, Origin};

use super::field::describe_filter;
use crate::map::Map;
use crate::matchers::{IntoMatcher, Matcher};
use crate::nesting::names::Names;

/// Accepts what happens while a [section](wakeline_core::section) with a matching name is started,
/// on any thread. It refuses the creation, start and stop of every section.
///
/// ```
/// # use wakeline::prelude::*;
/// let trace = Recorder::<ProfileEvent>::new().filter(in_section("io")).record(|| {
///     let io = section("io");
///     marker("off");
///     io.start();
///     marker("on");
/// });
/// contains_exactly!(trace, [ProfileEvent { name: "on" }]);
/// ```
pub fn in_section<K: 'static>(name: impl IntoMatcher<Label, K> + Send + Sync + 'static) -> Filter {
    let name = name.into_matcher();
    let description = describe_filter("in_section", &name);
    Filter::from_rule(description, InSection { name, sections: Mutex::default() })
}

struct InSection<N> {
    name: N,
    sections: Mutex<Sections>,
}

#[derive(Default)]
struct Sections {
    /// For each section with a matching name, by id, whether it is started now.
    started: Map<u32, bool>,
    any_has_started: bool,
    other_names: Names,
}

pub(crate) fn is_section_event(event_type: TypeId) -> bool {
    event_type == TypeId::of::<CreateProfileSection>()
        || event_type == TypeId::of::<StartProfileSection>()
        || event_type == TypeId::of::<StopProfileSection>()
        || event_type == TypeId::of::<DestroyProfileSection>()
}

impl<N: Matcher<Label> + Send + Sync> Rule for InSection<N> {
    fn needs(&self, event_type: TypeId, _: Includes) -> bool {
        is_section_event(event_type)
    }

    fn decide(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Decision {
        if origin.is_none() {
            return Decision::PerhapsInside;
        } else if let Some(CreateProfileSection { name, section_id }) = event.downcast_ref() {
            if self.name.matches(name) {
                lock(&self.sections).started.insert(*section_id, false);
            } else {
                lock(&self.sections).other_names.add(name);
            }
            return Decision::Refused;
        }
        let Sections { started, any_has_started, .. } = &mut *lock(&self.sections);
        if let Some(StartProfileSection { section_id }) = event.downcast_ref() {
            started.entry(*section_id).and_modify(|on| (*on, *any_has_started) = (true, true));
            Decision::Refused
        } else if let Some(StopProfileSection { section_id }) = event.downcast_ref() {
            started.entry(*section_id).and_modify(|on| *on = false);
            Decision::Refused
        } else {
            let inside = started.values().any(|&on| on);
            if let Some(DestroyProfileSection { section_id }) = event.downcast_ref() {
                started.remove(section_id);
            }
            if inside { Decision::Inside } else { Decision::Outside }
        }
    }

    fn unopened(&self, is_negated: bool) -> Option<String> {
        let (name, sections) = (self.name.description(), lock(&self.sections));
        (!sections.any_has_started && !is_negated).then(|| {
            format!("the section {name} never started (of others, it saw {})", sections.other_names)
        })
    }
}
