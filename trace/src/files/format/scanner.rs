//! The fast path for reading a line that is laid out exactly as Wakeline writes it.
//!
//! With serde_json alone, loading built-in events takes over twice as long. With serde_json for
//! just the fields, built-in events take about 50% longer and untyped ones about 30% (`cargo bench
//! --bench trace_files`).
//!
//! The scanner reports no errors. It gives `None` for any other line, valid or not, and serde_json
//! then parses that line. So each error message comes from one place.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use wakeline_core::Label;
use wakeline_core::events::FenceCause;

use crate::dynamic::FieldValue;

/// Reads a line from left to right. It holds the part that is not read yet.
pub struct JsonScanner<'a>(pub &'a str);

/// A value that a [`JsonScanner`] can read.
pub trait Scan: Sized {
    fn scan(line: &mut JsonScanner<'_>) -> Option<Self>;
}

/// An event's line, with the JSON object of its fields still as text.
pub struct ScannedLine<'a> {
    pub time: Option<u64>,
    pub thread: u32,
    pub event: &'a str,
    pub fields: &'a str,
}

impl<'a> ScannedLine<'a> {
    #[inline]
    pub fn of(line: &'a str) -> Option<Self> {
        let mut line = JsonScanner(line.trim_ascii_end().strip_suffix('}')?);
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

    /// Whether the fields are named, and are all plain JSON values: no `$debug`, `$type` or
    /// `$variant`.
    pub fn is_flat(&self) -> bool {
        let is_tuple = self.fields.as_bytes().get(2).is_some_and(u8::is_ascii_digit);
        !is_tuple && memchr::memchr(b'$', self.fields.as_bytes()).is_none()
    }
}

impl<'a> JsonScanner<'a> {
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
    pub fn text(&mut self) -> Option<&'a str> {
        self.literal("\"")?;
        let len = self.0.bytes().position(|byte| byte == b'"' || byte == b'\\' || byte < b' ')?;
        let (text, rest) = self.0.split_at(len);
        self.0 = rest.strip_prefix('"')?;
        Some(text)
    }
}

impl Scan for u64 {
    #[inline]
    fn scan(line: &mut JsonScanner<'_>) -> Option<Self> {
        let (bytes, mut len, mut number) = (line.0.as_bytes(), 0, 0);
        // Nineteen digits cannot overflow. A twentieth is left unread, so the caller's next step
        // fails.
        while let Some(digit @ 0..10) = bytes.get(len).map(|byte| byte.wrapping_sub(b'0'))
            && len < 19
        {
            (len, number) = (len + 1, number * 10 + u64::from(digit));
        }
        line.0 = &line.0[len..];
        (len == 1 || (len > 1 && bytes[0] != b'0')).then_some(number)
    }
}

impl Scan for u32 {
    #[inline]
    fn scan(line: &mut JsonScanner<'_>) -> Option<Self> {
        u64::scan(line)?.try_into().ok()
    }
}

impl Scan for Label {
    #[inline]
    fn scan(line: &mut JsonScanner<'_>) -> Option<Self> {
        line.text().map(Self::new)
    }
}

impl Scan for FieldValue {
    fn scan(line: &mut JsonScanner<'_>) -> Option<Self> {
        if line.0.starts_with('"') {
            return line.text().map(Self::from);
        }
        let token;
        let len = memchr::memchr2(b',', b'}', line.0.as_bytes())?;
        (token, line.0) = line.0.split_at(len);
        let mut whole = JsonScanner(token.strip_prefix('-').unwrap_or(token));
        // Rust reads more forms of a number than JSON has, such as `01`, `1.` and `inf`.
        match (u64::scan(&mut whole), whole.0.as_bytes()) {
            (Some(_), []) if token != "-0" => token.parse::<i64>().ok().map(Self::from),
            (Some(_), [b'.', b'0'..=b'9', ..] | [b'e', ..]) => {
                token.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float)
            }
            _ => token.parse().ok().map(Self::Bool),
        }
    }
}

impl Scan for FenceCause {
    fn scan(line: &mut JsonScanner<'_>) -> Option<Self> {
        Self::deserialize(StrDeserializer::<Error>::new(line.text()?)).ok()
    }
}

/// Only `GraphAddJoin` has a list, and it is rare enough to leave to serde_json.
impl Scan for Vec<u64> {
    fn scan(_: &mut JsonScanner<'_>) -> Option<Self> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_only_in_a_form_that_json_has() {
        let scan = |token: &str| FieldValue::scan(&mut JsonScanner(&format!("{token}}}")));
        assert_eq!(scan("-12"), Some(FieldValue::Int(-12)));
        assert_eq!(scan("-1.5e-7"), Some(FieldValue::Float(-1.5e-7)));
        assert_eq!(scan("true"), Some(FieldValue::Bool(true)));
        for token in ["01", "1.", "1.e3", ".5", "+1", "-", "inf", "1e999", "1e", ""] {
            assert_eq!(scan(token), None, "{token}");
        }
    }
}
