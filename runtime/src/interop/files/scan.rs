//! Reads a line that is laid out exactly as `encode` writes it, several times as fast as a JSON
//! parser. Anything else, damage included, gives `None` and is left to `decode`.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::UntypedEvent;
use super::decode::Names;
use crate::event::Label;
use crate::events::FenceCause;
use crate::interop::fields::{FieldValue, Fields};

/// What is left of a line.
pub struct Scanner<'a>(pub &'a str);

/// A value that a [`Scanner`] can read.
pub trait Scan: Sized {
    fn scan(line: &mut Scanner<'_>) -> Option<Self>;
}

/// An event's line, up to its fields.
pub struct Head<'a> {
    pub time: Option<u64>,
    pub thread: u32,
    pub event: &'a str,
    pub fields: &'a str,
}

impl<'a> Head<'a> {
    #[inline]
    pub fn of(line: &'a str) -> Option<Self> {
        let mut line = Scanner(line.trim_ascii_end().strip_suffix('}')?);
        let time = match line.literal("{\"time\":") {
            Some(()) => Some(u64::scan(&mut line)?),
            None => None,
        };
        line.literal(if time.is_some() { "," } else { "{" })?;
        let thread = line.member("\"thread\":")?;
        line.literal(",")?;
        let event = line.text()?;
        line.literal(":")?;
        Some(Self { time, thread, event, fields: line.0 })
    }

    /// Whether its fields have names, and hold only what JSON has a form for.
    pub fn is_flat(&self) -> bool {
        let is_tuple = self.fields.as_bytes().get(2).is_some_and(u8::is_ascii_digit);
        !is_tuple && !self.fields.contains('$')
    }

    /// The event, if it [is flat](Self::is_flat) and the file has used all its names before.
    pub fn untyped(&self, names: &Names) -> Option<UntypedEvent> {
        let ((path, name), mut line) = (names.known(self.event)?, Scanner(self.fields));
        let mut fields =
            Vec::with_capacity(self.fields.bytes().filter(|&byte| byte == b':').count());
        while line.0 != "}" {
            line.literal(if fields.is_empty() { "{" } else { "," })?;
            fields.push((names.known(line.text()?)?.0, line.member(":")?));
        }
        (!fields.is_empty()).then_some(UntypedEvent {
            name,
            path,
            variant: None,
            fields: Fields(fields),
        })
    }
}

impl<'a> Scanner<'a> {
    #[inline(always)]
    pub fn literal(&mut self, expected: &str) -> Option<()> {
        self.0.strip_prefix(expected).map(|rest| self.0 = rest)
    }

    #[inline(always)]
    pub fn member<T: Scan>(&mut self, key: &str) -> Option<T> {
        self.literal(key)?;
        T::scan(self)
    }

    /// A string with no escapes.
    #[inline]
    fn text(&mut self) -> Option<&'a str> {
        self.literal("\"")?;
        let (text, rest) = self.0.split_at(self.0.bytes().position(super::encode::is_special)?);
        self.0 = rest.strip_prefix('"')?;
        Some(text)
    }
}

impl Scan for u64 {
    #[inline]
    fn scan(line: &mut Scanner<'_>) -> Option<Self> {
        // Nineteen digits always fit. After them, another one fails as the next literal.
        let digits = line.0.bytes().take(19).take_while(u8::is_ascii_digit);
        let (len, number) = digits
            .fold((0, 0), |(len, number), digit| (len + 1, number * 10 + u64::from(digit - b'0')));
        let is_json = len == 1 || (len > 1 && !line.0.starts_with('0'));
        line.0 = &line.0[len..];
        is_json.then_some(number)
    }
}

impl Scan for u32 {
    #[inline]
    fn scan(line: &mut Scanner<'_>) -> Option<Self> {
        u64::scan(line)?.try_into().ok()
    }
}

impl Scan for Label {
    #[inline]
    fn scan(line: &mut Scanner<'_>) -> Option<Self> {
        line.text().map(Self::new)
    }
}

impl Scan for FieldValue {
    fn scan(line: &mut Scanner<'_>) -> Option<Self> {
        if line.0.starts_with('"') {
            return line.text().map(Self::from);
        }
        let token;
        (token, line.0) = line.0.split_at(line.0.bytes().position(|byte| b",}".contains(&byte))?);
        match serde_json::from_str(token).ok()? {
            serde_json::Value::Bool(value) => Some(value.into()),
            value => {
                value.as_number()?.as_i128().map(Self::Int).or(value.as_f64().map(Self::Float))
            }
        }
    }
}

impl Scan for FenceCause {
    fn scan(line: &mut Scanner<'_>) -> Option<Self> {
        Self::deserialize(StrDeserializer::<Error>::new(line.text()?)).ok()
    }
}

/// Only the rare join has a list.
impl Scan for Vec<u64> {
    fn scan(_: &mut Scanner<'_>) -> Option<Self> {
        None
    }
}
