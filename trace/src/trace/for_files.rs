//! The methods of a trace that only saving and loading need.

use wakeline_core::{AnyEvent, Value};

use super::base::Trace;
use super::evidence::{Cause, Doubt, GapContents, SavedGap, TypeSet, Types};
use super::saved::Process;
use crate::map::Map;

impl<S: ?Sized> Trace<S> {
    /// The process that wrote this trace, if it was loaded from a file.
    pub fn process(&self) -> Option<&Process> {
        self.saved().map(|saved| &saved.process)
    }

    /// The keys and values that a C++ Kokkos program has declared with `declareMetadata`, in order.
    pub fn metadata(&self) -> &[(String, String)] {
        self.saved().map_or(&[], |saved| &saved.metadata)
    }

    /// Whether the recording has an event of the type with this path.
    pub(crate) fn has_type(&self, path: &str) -> bool {
        self.selection.has_type(path)
    }

    /// The part with only these types.
    pub(crate) fn narrowed(&self, types: &'static TypeSet) -> Trace {
        if types.is_all() {
            return self.erased();
        }
        let mut part = self.with_selection(self.selection.only(types.includes));
        part.evidence.types = types;
        part
    }

    /// The same events as a trace of `dyn AnyEvent`.
    pub(crate) fn erased(&self) -> Trace {
        self.clone().cast()
    }

    /// Notes that the file was loaded without its journal, which was at `path`.
    pub(crate) fn with_missing_journal(mut self, path: Option<std::path::PathBuf>) -> Self {
        self.evidence.missing_journal = path.map(Into::into);
        self
    }

    /// The gaps in the form that a file stores: one entry for each cause, type and node name, with
    /// a range of indices and no events. Gaps that the file's header implies are left out.
    pub(crate) fn saved_gaps(&self) -> Vec<SavedGap> {
        use Cause::*;
        let (mut saved, mut known) = (Vec::<SavedGap>::new(), Map::default());
        for gap in self.evidence.gaps() {
            let is_implied = matches!(gap.cause, Filtered | Unopened | NoLayer);
            let hides_type = gap.cause.survives_assume_complete() && gap.cause != Cut;
            if is_implied || hides_type || !gap.is_relevant() {
                continue;
            }
            let mut add = |path: Option<&str>, example: Option<&_>, slots: [usize; 2]| {
                let has_name = matches!(gap.contents, GapContents::Like { unknown, .. } if !unknown.contains(&"name"));
                let name = example.filter(|_| gap.cause == Graph && has_name).and_then(name_of);
                let [from, to] = slots.map(|it| self.selection.index_at(it));
                let path = path.map(String::from);
                let key = (gap.cause, path.clone(), name.clone());
                let at = *known.entry(key).or_insert_with(|| {
                    let problem = Doubt::of(gap, example).problem;
                    saved.push(SavedGap { cause: gap.cause, problem, path, name, from, to });
                    saved.len() - 1
                });
                (saved[at].from, saved[at].to) = (saved[at].from.min(from), saved[at].to.max(to));
            };
            let within = [*gap.within.start(), *gap.within.end()];
            match &gap.contents {
                GapContents::Any(Types::One(path)) => add(Some(path), None, within),
                GapContents::Any(Types::NamesakesOf(path)) => add(Some(path), None, within),
                GapContents::Any(_) => add(None, None, within),
                _ => {
                    for missing in self.evidence.missing(gap, true) {
                        let ends = missing.slots.first().zip(missing.slots.last());
                        let ends =
                            ends.map(|(first, last)| [first, last].map(|it| it.before as usize));
                        add(Some(missing.path()), Some(missing.event), ends.unwrap_or(within));
                    }
                }
            }
        }
        saved
    }

    /// The description of the first gap with this cause.
    pub(crate) fn problem_of(&self, cause: Cause) -> Option<String> {
        self.evidence.gaps().find(|gap| gap.cause == cause).map(|gap| Doubt::of(gap, None).problem)
    }

    /// The paths of the types with which a loaded trace was saved, unless it had all.
    pub(crate) fn saved_types(&self) -> Option<&[String]> {
        self.evidence.gaps().find_map(|gap| match &gap.contents {
            GapContents::Any(Types::AllBut(listed)) => Some(&listed[..]),
            _ => None,
        })
    }
}

fn name_of(event: &dyn AnyEvent) -> Option<String> {
    let mut name = None;
    event.event_fields(&mut |field| {
        if let ("name", Value::Text(text)) = (field.name, field.value) {
            name = Some(text.into());
        }
    });
    name
}
