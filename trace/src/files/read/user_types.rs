//! Matches the user's event types in a file with the types that were named in `TraceLoader::with`.
//!
//! A file gives a user's type by its whole path. A bare name would not do: `Record` and `Wait` are
//! likely names for a user's type as well as built-in events, and two modules may each have a `Step`.
//! A named type takes the events with its own path, or else those with its name, so that a test can
//! declare its own copy of a program's type. Events that no type takes load as [`UntypedEvent`]s.

use std::any::type_name;
use std::borrow::Cow;
use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde::de::value::Error;
use smallvec::SmallVec;
use wakeline_core::Event;
use wakeline_core::internal::{LogBuilder, are_namesakes};

use super::names::KnownNames;
use crate::dynamic::debug_text::ParsedValue;
use crate::dynamic::{Fields, UntypedEvent};
use crate::files::format::{JsonScanner, ScannedLine, path_in_files};

/// A type that was named in `TraceLoader::with`, with the functions that build its events.
#[derive(Debug, Clone)]
pub struct NamedType {
    /// Its path as a file would hold it.
    path: Cow<'static, str>,
    push: fn(ParsedValue<'_>, &mut LogBuilder, u32) -> Result<(), Error>,
    /// Builds an event straight from the JSON of a line that [is flat](ScannedLine::is_flat).
    push_flat: fn(&ScannedLine<'_>, &mut LogBuilder) -> Option<()>,
}

impl NamedType {
    pub fn of<E: Event + DeserializeOwned>() -> Self {
        Self {
            path: path_in_files(type_name::<E>()),
            push: |node, events, thread| E::deserialize(node).map(|it| events.push(it, thread)),
            push_flat: |scanned, events| {
                serde_json::from_str::<E>(scanned.fields)
                    .ok()
                    .map(|it| events.push(it, scanned.thread))
            },
        }
    }
}

/// The user's types that one file has held so far.
pub struct UserTypes<'a> {
    named: &'a [NamedType],
    /// For each path in the file, the index of the named type that takes its events, if one does.
    matches: HashMap<&'static str, Option<usize>, foldhash::fast::RandomState>,
    /// The paths that no named type takes, in the order of the file.
    pub untyped: Vec<&'static str>,
}

impl<'a> UserTypes<'a> {
    pub fn new(named: &'a [NamedType]) -> Self {
        Self { named, matches: HashMap::default(), untyped: Vec::new() }
    }

    /// Adds the event of a flat line, if the file has held its type before. `None` if it adds nothing.
    #[inline]
    pub fn push_flat(
        &self,
        scanned: &ScannedLine<'_>,
        names: &KnownNames,
        events: &mut LogBuilder,
    ) -> Option<()> {
        match *self.matches.get(scanned.event).filter(|_| scanned.is_flat())? {
            Some(index) => (self.named[index].push_flat)(scanned, events),
            None => scan_untyped(scanned, names).map(|event| events.push(event, scanned.thread)),
        }
    }

    /// Adds `event` as a value of the type that takes it, or else as it is.
    pub fn push(
        &mut self,
        event: UntypedEvent,
        thread: u32,
        events: &mut LogBuilder,
    ) -> Result<(), String> {
        let known = self.matches.get(event.path).copied();
        let Some(index) = known.map_or_else(|| self.find_match(event.path), Ok)? else {
            events.push(event, thread);
            return Ok(());
        };
        let NamedType { path, push, .. } = &self.named[index];
        let pushed = ParsedValue::of(&event).and_then(|node| push(node, events, thread));
        pushed.map_err(|error| format!("the event does not fit `{path}`: {error}; it is {event}"))
    }

    #[cold]
    fn find_match(&mut self, path: &'static str) -> Result<Option<usize>, String> {
        let mut index = self.named.iter().position(|named| named.path == path);
        if index.is_none() {
            index = self.named.iter().position(|named| are_namesakes(&named.path, path));
            let mut same_name = self.named.iter().filter(|named| are_namesakes(&named.path, path));
            if same_name.next().zip(same_name.next_back()).is_some_and(|(a, b)| a.path != b.path) {
                return Err(format!("more than one of the named types could be `{path}`"));
            }
        }
        if index.is_none() {
            self.untyped.push(path);
        } else if let Some((other, _)) = self.matches.iter().find(|(_, other)| **other == index) {
            return Err(format!("`{path}` and `{other}` would load as one type; name both"));
        }
        self.matches.insert(path, index);
        Ok(index)
    }
}

/// The event of a flat line, if the file has used all of its names before.
fn scan_untyped(scanned: &ScannedLine<'_>, names: &KnownNames) -> Option<UntypedEvent> {
    let ((path, name), mut line) = (names.known(scanned.event)?, JsonScanner(scanned.fields));
    // A colon follows each key, so counting them saves growing the list.
    let count = memchr::memchr_iter(b':', scanned.fields.as_bytes()).count();
    let mut own = SmallVec::with_capacity(count.min(64));
    while line.0 != "}" {
        line.literal(if own.is_empty() { "{" } else { "," })?;
        own.push((names.known(line.text()?)?.0, line.member(":")?));
    }
    let (has_fields, fields) = (!own.is_empty(), Fields { own, inherited: None });
    has_fields.then_some(UntypedEvent { name, path, variant: None, fields })
}
