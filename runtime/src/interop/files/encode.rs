//! Writes the lines of a trace file.

use serde::Serialize;

use super::built_in::writer_for;
use crate::event::{AnyEvent, Value};

/// A value that can append itself as JSON.
pub trait Json {
    fn write(&self, out: &mut Vec<u8>);
}

#[inline]
pub fn json(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("plain values can be written to memory");
}

impl Json for [u64] {
    fn write(&self, out: &mut Vec<u8>) {
        json(self, out);
    }
}

impl Json for u32 {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        u64::from(*self).write(out);
    }
}

/// Half of a line is digits. Whole words of them are copied, since a copy of unknown length is a call.
impl Json for u64 {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        const GROUP: u64 = 100_000_000;
        const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
        if *self < 10 {
            return out.push(b'0' + *self as u8);
        }
        let (high, low) = (self / GROUP, self % GROUP);
        if high >= GROUP {
            return json(self, out);
        }
        let leading = eight_digits(if high == 0 { low } else { high });
        let skipped = (leading | 1 << 56).trailing_zeros() / 8;
        out.extend_from_slice(&((leading | ZEROS) >> (8 * skipped)).to_le_bytes());
        out.truncate(out.len() - skipped as usize);
        if high > 0 {
            out.extend_from_slice(&(eight_digits(low) | ZEROS).to_le_bytes());
        }
    }
}

/// A digit to a byte, the first in the lowest. Each step splits all lanes at once, dividing by 100
/// and by 10 with a multiplication and a shift.
#[inline]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - tens * 10) << 8)
}

/// Whether JSON needs an escape for this byte.
#[inline]
pub fn is_special(byte: u8) -> bool {
    byte < b' ' || byte == b'"' || byte == b'\\'
}

impl Json for str {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        // With no early exit this looks at many bytes at once, and few labels need an escape.
        if self.bytes().fold(false, |found, byte| found | is_special(byte)) {
            return json(self, out);
        }
        out.push(b'"');
        out.extend_from_slice(self.as_bytes());
        out.push(b'"');
    }
}

/// Where and when an event was emitted.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub time: Option<u64>,
    pub thread: u32,
    pub is_hidden: bool,
}

#[inline(always)]
pub fn event_line(stamp: Stamp, event: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) {
    match stamp.time {
        Some(time) => {
            out.extend_from_slice(b"{\"time\":");
            time.write(out);
            out.extend_from_slice(b",\"thread\":");
        }
        None => out.extend_from_slice(b"{\"thread\":"),
    }
    stamp.thread.write(out);
    if stamp.is_hidden {
        out.extend_from_slice(b",\"hidden\":true");
    }
    out.push(b',');
    event(out);
    out.extend_from_slice(b"}\n");
}

/// A line that holds one value under one key.
pub fn keyed_line(key: &str, value: &impl Serialize, out: &mut Vec<u8>) {
    out.push(b'{');
    key.write(out);
    out.push(b':');
    json(value, out);
    out.extend_from_slice(b"}\n");
}

/// Appends `"Type":{fields}`.
pub fn any_event(event: &dyn AnyEvent, out: &mut Vec<u8>) {
    match writer_for(event) {
        Some(writer) => writer(event, None, out),
        None => user_event(event, out),
    }
}

fn user_event(event: &dyn AnyEvent, out: &mut Vec<u8>) {
    path_of(event).write(out);
    out.push(b':');
    fields(event, false, out);
}

fn path_of(event: &dyn AnyEvent) -> &'static str {
    let (Ok(path) | Err(path)) = event.event_path();
    path
}

fn fields(event: &dyn AnyEvent, is_nested: bool, out: &mut Vec<u8>) {
    out.push(b'{');
    let empty = out.len();
    let mut member = |name: &str, value: Value<'_>| {
        if out.len() > empty {
            out.push(b',');
        }
        name.write(out);
        out.push(b':');
        field_value(value, out);
    };
    if is_nested {
        member("$type", Value::Text(path_of(event)));
    }
    if let Some(variant) = event.event_variant() {
        member("$variant", Value::Text(variant));
    }
    event.event_fields(&mut |field| member(field.name, field.value));
    out.push(b'}');
}

fn field_value(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::Bool(value) => json(&value, out),
        Value::Unsigned(value) => value.write(out),
        Value::Signed(value) => json(&value, out),
        Value::F32(value) if value.is_finite() => json(&value, out),
        Value::F64(value) if value.is_finite() => json(&value, out),
        Value::Text(text) => text.write(out),
        Value::Nested(event) => fields(event, true, out),
        Value::F32(_) | Value::F64(_) | Value::Other(_) => {
            out.extend_from_slice(b"{\"$debug\":");
            format!("{value:?}").write(out);
            out.push(b'}');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_display_writes_them() {
        let round = (0..20).map(|power| 10_u64.pow(power)).flat_map(|it| [it - 1, it, it + 1]);
        let in_each_lane = (0..10_000).map(|four_digits| four_digits * 1_0001_0001_0001);
        for number in round.chain(in_each_lane).chain([u64::MAX]) {
            let mut out = Vec::new();
            number.write(&mut out);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }
}
