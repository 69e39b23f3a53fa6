//! Parses a line of a trace file with serde_json. It accepts any valid JSON, and gives every
//! message about a damaged line.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::names::KnownNames;
use crate::dynamic::{FieldValue, Fields, UntypedEvent};
use crate::files::built_in::BuiltIn;
use crate::files::format::{DeviceLine, FORMAT, Footer, Header, MetadataLine, VERSION};

pub struct Line {
    pub time: Option<u64>,
    pub thread: u32,
    pub is_hidden: bool,
    /// The spans that its event is in, innermost first.
    pub spans: Vec<u32>,
    /// For an event that opens or closes a span, the real thread. `thread` is then the span's
    /// number.
    pub host: Option<u32>,
    pub body: LineBody,
}

pub enum LineBody {
    BuiltIn(BuiltIn),
    User(UntypedEvent),
    Device(DeviceLine),
    Metadata(MetadataLine),
    End(Footer),
}

/// The parser's message without its line number, which is wrong because it sees one line at a time.
fn describe_error(error: serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(" at line ") {
        _ if error.is_eof() => "it ends in the middle of a value".into(),
        Some((problem, _)) if error.line() == 1 => {
            format!("{problem} at column {}", error.column())
        }
        Some((problem, _)) => problem.into(),
        None => message,
    }
}

/// Parses the first line of a file.
pub fn parse_header(line: &str) -> Result<Header, String> {
    /// The keys that every version of the format has, so that a newer file gets a clear error.
    #[derive(Deserialize)]
    struct Kind {
        format: String,
        version: u64,
    }

    let kind = match serde_json::from_str::<Kind>(line) {
        Err(error) if line.starts_with(&format!("{{\"format\":\"{FORMAT}\"")) => {
            return Err(describe_error(error));
        }
        kind => kind.ok().filter(|kind| kind.format == FORMAT),
    };
    match kind.map(|kind| kind.version) {
        // Version 2 only adds keys.
        Some(1..=VERSION) => serde_json::from_str(line).map_err(describe_error),
        Some(version) if version > VERSION => Err(format!(
            "the trace has format version {version}, and this Wakeline reads up to version {VERSION}; \
             use a newer Wakeline"
        )),
        _ => Err(format!(
            "this is not a Wakeline trace, which is UTF-8 text that starts with \
             {{\"format\":\"{FORMAT}\",\"version\":{VERSION}"
        )),
    }
}

/// Parses any line but the first.
pub fn parse_line(text: &str, names: &mut KnownNames) -> Result<Line, String> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let line = parser.deserialize_map(LineVisitor(names));
    line.and_then(|line| parser.end().map(|()| line)).map_err(describe_error)
}

/// A JSON key, borrowed from the line unless it has escapes.
#[derive(Deserialize)]
struct JsonKey<'a>(#[serde(borrow)] Cow<'a, str>);

struct LineVisitor<'a>(&'a mut KnownNames);

impl<'de> Visitor<'de> for LineVisitor<'_> {
    type Value = Line;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object that holds an event")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Line, M::Error> {
        let (mut time, mut thread, mut is_hidden, mut body) = (None, None, false, None);
        let (mut spans, mut host) = (Vec::new(), None);
        while let Some(JsonKey(key)) = map.next_key()? {
            match &*key {
                "spans" => spans = map.next_value()?,
                "host" => host = Some(map.next_value()?),
                "time" => time = Some(map.next_value()?),
                "thread" => thread = Some(map.next_value()?),
                "hidden" => is_hidden = map.next_value()?,
                _ if body.is_some() => {
                    return Err(Error::custom(format_args!("{key:?} follows the line's event")));
                }
                "device" => body = Some(LineBody::Device(map.next_value()?)),
                "metadata" => body = Some(LineBody::Metadata(map.next_value()?)),
                "end" => body = Some(LineBody::End(map.next_value()?)),
                "format" => return Err(Error::custom("a second trace begins")),
                path if path.as_bytes().contains(&b':') => {
                    let (path, name) = self.0.intern(path)?;
                    let event =
                        UntypedEvent { name, path, variant: None, fields: Fields::default() };
                    body = Some(LineBody::User(map.next_value_seed(EventSeed(self.0, event))?));
                }
                name => body = Some(LineBody::BuiltIn(BuiltIn::read(name, &mut map)?)),
            }
        }
        let body = body.ok_or_else(|| Error::custom("the line holds no event"))?;
        if thread.is_none() && matches!(body, LineBody::BuiltIn(_) | LineBody::User(_)) {
            return Err(Error::missing_field("thread"));
        }
        Ok(Line { time, thread: thread.unwrap_or_default(), is_hidden, spans, host, body })
    }
}

/// Reads a JSON object into the fields of an event.
struct EventSeed<'a>(&'a mut KnownNames, UntypedEvent);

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
        while let Some(JsonKey(key)) = map.next_key()? {
            match &*key {
                "$type" => {
                    (event.path, event.name) = names.intern(&map.next_value::<JsonKey>()?.0)?
                }
                "$variant" => {
                    event.variant = Some(names.intern(&map.next_value::<JsonKey>()?.0)?.0)
                }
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

/// Reads the value of one field.
struct ValueSeed<'a>(&'a mut KnownNames);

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
