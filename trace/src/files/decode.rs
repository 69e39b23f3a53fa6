//! Reads one line of a trace file, after the first.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use wakeline_core::internal::short_name;

use super::built_in::BuiltIn;
use super::format::{DeviceLine, Footer};
use super::scan::{Head, Scanner};
use crate::dynamic::{FieldValue, Fields, UntypedEvent, intern};

/// The names of types, variants and fields are never freed, so a file gets only so many bytes.
const MOST_NAME_BYTES: usize = 4 << 20;

pub struct Line {
    pub time: Option<u64>,
    pub thread: u32,
    pub is_hidden: bool,
    /// The spans that its event is in, innermost first.
    pub spans: Vec<u32>,
    /// For an end of a span, the thread that emitted it.
    pub host: Option<u32>,
    pub body: Body,
}

pub enum Body {
    BuiltIn(BuiltIn),
    User(UntypedEvent),
    Device(DeviceLine),
    End(Footer),
}

/// The names that a file has used so far, each with its [`short_name`].
#[derive(Default)]
pub struct Names {
    known: HashMap<&'static str, &'static str, foldhash::fast::RandomState>,
    bytes: usize,
}

impl Names {
    pub fn parse(&mut self, text: &str) -> serde_json::Result<Line> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let line = parser.deserialize_map(LineVisitor(self))?;
        parser.end().map(|()| line)
    }

    /// The event of a line that [is flat](Head::is_flat), if the file has used all its names before.
    pub fn scan(&self, head: &Head<'_>) -> Option<UntypedEvent> {
        let ((path, name), mut line) = (self.known(head.event)?, Scanner(head.fields));
        let count = memchr::memchr_iter(b':', head.fields.as_bytes()).count();
        let mut fields = smallvec::SmallVec::with_capacity(count.min(64));
        while line.0 != "}" {
            line.literal(if fields.is_empty() { "{" } else { "," })?;
            fields.push((self.known(line.text()?)?.0, line.member(":")?));
        }
        let (has_fields, fields) = (!fields.is_empty(), Fields { own: fields, inherited: None });
        has_fields.then_some(UntypedEvent { name, path, variant: None, fields })
    }

    /// A name that the file has used before, and its [`short_name`].
    #[inline]
    fn known(&self, name: &str) -> Option<(&'static str, &'static str)> {
        self.known.get_key_value(name).map(|(name, short)| (*name, *short))
    }

    /// `name` for the rest of the process, unless it is no name or the file has too many.
    pub fn keep(&mut self, name: &str) -> Option<&'static str> {
        self.intern::<serde::de::value::Error>(name).ok().map(|(name, _)| name)
    }

    fn intern<E: Error>(&mut self, name: &str) -> Result<(&'static str, &'static str), E> {
        if let Some(known) = self.known(name) {
            return Ok(known);
        }
        self.bytes += name.len();
        if self.bytes > MOST_NAME_BYTES {
            return Err(E::custom("the names of types and fields take more than 4 MiB"));
        }
        if name.contains(char::is_control) {
            return Err(E::custom(format_args!("{name:?} cannot name a type or a field")));
        }
        let name = intern(name);
        self.known.insert(name, short_name(name));
        Ok((name, short_name(name)))
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct LineVisitor<'a>(&'a mut Names);

impl<'de> Visitor<'de> for LineVisitor<'_> {
    type Value = Line;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object that holds an event")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Line, M::Error> {
        let (mut time, mut thread, mut is_hidden, mut body) = (None, None, false, None);
        let (mut spans, mut host) = (Vec::new(), None);
        while let Some(Key(key)) = map.next_key()? {
            match &*key {
                "spans" => spans = map.next_value()?,
                "host" => host = Some(map.next_value()?),
                "time" => time = Some(map.next_value()?),
                "thread" => thread = Some(map.next_value()?),
                "hidden" => is_hidden = map.next_value()?,
                _ if body.is_some() => {
                    return Err(Error::custom(format_args!("{key:?} follows the line's event")));
                }
                "device" => body = Some(Body::Device(map.next_value()?)),
                "end" => body = Some(Body::End(map.next_value()?)),
                "format" => return Err(Error::custom("a second trace begins")),
                path if path.as_bytes().contains(&b':') => {
                    let (path, name) = self.0.intern(path)?;
                    let event =
                        UntypedEvent { name, path, variant: None, fields: Fields::default() };
                    body = Some(Body::User(map.next_value_seed(EventSeed(self.0, event))?));
                }
                name => body = Some(Body::BuiltIn(BuiltIn::read(name, &mut map)?)),
            }
        }
        let body = body.ok_or_else(|| Error::custom("the line holds no event"))?;
        if thread.is_none() && matches!(body, Body::BuiltIn(_) | Body::User(_)) {
            return Err(Error::missing_field("thread"));
        }
        Ok(Line { time, thread: thread.unwrap_or_default(), is_hidden, spans, host, body })
    }
}

/// Adds an object's members to an event.
struct EventSeed<'a>(&'a mut Names, UntypedEvent);

impl<'de> DeserializeSeed<'de> for EventSeed<'_> {
    type Value = UntypedEvent;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<UntypedEvent, D::Error> {
        input.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for EventSeed<'_> {
    type Value = UntypedEvent;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the fields of an event")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<UntypedEvent, M::Error> {
        let Self(names, mut event) = self;
        while let Some(Key(key)) = map.next_key()? {
            match &*key {
                "$type" => (event.path, event.name) = names.intern(&map.next_value::<Key>()?.0)?,
                "$variant" => event.variant = Some(names.intern(&map.next_value::<Key>()?.0)?.0),
                name => {
                    let name = names.intern(name)?.0;
                    event.fields.own.push((name, map.next_value_seed(ValueSeed(names))?));
                }
            }
        }
        // A JSON tool may have reordered the fields of a tuple.
        if event.fields.iter().all(|(name, _)| name.bytes().all(|byte| byte.is_ascii_digit())) {
            event.fields.own.sort_by_key(|(name, _)| (name.len(), *name));
        }
        Ok(event)
    }
}

struct ValueSeed<'a>(&'a mut Names);

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = FieldValue;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<FieldValue, D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E>(self, value: $type) -> Result<FieldValue, E> {
            Ok(value.into())
        }
    )+};
}

impl<'de> Visitor<'de> for ValueSeed<'_> {
    type Value = FieldValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a boolean, a number, a string or an object")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<FieldValue, M::Error> {
        let unnamed = UntypedEvent { name: "", path: "", variant: None, fields: Fields::default() };
        let mut event = EventSeed(self.0, unnamed).visit_map(map)?;
        if !event.path.is_empty() {
            return Ok(FieldValue::Nested(Box::new(event)));
        }
        match &mut event.fields.own[..] {
            [("$debug", FieldValue::Text(text))] => Ok(FieldValue::Printed(std::mem::take(text))),
            _ => Err(Error::custom("an object in a field has neither `$type` nor `$debug`")),
        }
    }
}
