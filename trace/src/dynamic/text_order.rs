//! The order of two texts that may hold numbers, as `9ms`, `Seq(10)` and time stamps do.

use std::cmp::Ordering;

/// Words of one length that have at least so many bytes are taken for ids or time stamps, which sort as text.
const LEAST_BYTES_OF_AN_ID: usize = 16;

/// If the first difference is in a number, the numbers decide. `None` if their units differ, as in `1.5s` and
/// `200ms`, or if they are not numbers after all, as in `1.9.0`.
pub(super) fn compare(one: &str, other: &str) -> Option<Ordering> {
    if one.len() == other.len() && one.len() >= LEAST_BYTES_OF_AN_ID && !one.contains(['(', ' ']) {
        return Some(one.cmp(other));
    }
    let common = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let prefix = &one.as_bytes()[..common];
    let mut start = common - prefix.iter().rev().take_while(|&&it| is_in_number(it)).count();
    // A dash after a word or a number is a separator, as in a date.
    let before_dash = prefix[..start].strip_suffix(b"-");
    start -= usize::from(
        before_dash.is_some_and(|it| !it.last().is_some_and(u8::is_ascii_alphanumeric)),
    );
    let (Some(a), Some(b)) = (number_at(one, start), number_at(other, start)) else {
        return Some(one.cmp(other));
    };
    match (a.0.parse::<f64>(), b.0.parse::<f64>()) {
        (Ok(x), Ok(y)) if a.1 == b.1 && x != y => x.partial_cmp(&y),
        _ => (a.0.len() == b.0.len() && a.1 == b.1).then(|| one.cmp(other)),
    }
}

fn is_in_number(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b'.'
}

/// The number that starts at this byte, and the letters after it.
fn number_at(text: &str, start: usize) -> Option<(&str, &str)> {
    let rest = text.get(start..)?;
    let sign = usize::from(rest.starts_with('-'));
    let digits = rest.bytes().skip(sign).take_while(|&it| is_in_number(it)).count();
    let (number, rest) = rest.split_at(sign + digits);
    let unit = rest.split(|it: char| !it.is_alphabetic()).next()?;
    number.contains(|it: char| it.is_ascii_digit()).then_some((number, unit))
}
