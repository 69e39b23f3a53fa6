//! Notices a test that can only have been meant differently: one that met no value that it could fit, but did meet
//! one that shows a likely slip. `level: "error"` on a log whose levels are numbers, or are in capitals, is such a test.
//!
//! It matches nothing, so a claim of absence would pass. rustc has types to find these with. A rule has only the
//! values that its tests meet, so those take notes, which are read once the rule has passed.

use std::cell::{Cell, RefCell};

use wakeline_core::internal::clipped;
use wakeline_trace::FieldValue;

use crate::datum::Datum;
use crate::mistake::{Mistake, Place};
use crate::tuning::LETTERS_PER_TYPO_IN_A_VARIANT;

/// Names that logging libraries give to the same level.
const SAME_LEVELS: [&[&str]; 4] = [
    &["warn", "warning", "wrn"],
    &["error", "err", "severe"],
    &["fatal", "critical", "crit", "ftl"],
    &["info", "information", "inf"],
];

#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Kind,
    Spelling,
}

struct Slip {
    mistake: Mistake,
    /// The variant that a `use` can declare to be no slip.
    variant: Option<String>,
}

/// A test, and the first slip that it has met, or `None` once a value has fitted it.
type Note = ((Place, Aspect), Option<Slip>);

thread_local! {
    static NOTES: RefCell<Vec<Note>> = const { RefCell::new(Vec::new()) };
    /// The `a | b` that is being tested.
    static EITHER: Cell<Option<Place>> = const { Cell::new(None) };
}

/// Runs `work`, and returns the first slip in the tests that it has run.
pub fn find<T>(declared: &[&str], work: impl FnOnce() -> T) -> (T, Option<Mistake>) {
    NOTES.take();
    EITHER.take();
    let result = work();
    let is_declared =
        |slip: &Slip| slip.variant.as_deref().is_some_and(|it| declared.contains(&it));
    let slip = NOTES.take().into_iter().filter_map(|(_, slip)| slip).find(|it| !is_declared(it));
    (result, slip.map(|slip| slip.mistake))
}

/// Runs the sides of the `|` at `place`. They may test different kinds of value, as long as one of them fits.
pub fn in_either(place: Place, test: impl FnOnce() -> bool) -> bool {
    let outer = EITHER.replace(Some(place));
    let passes = test();
    EITHER.set(outer);
    passes
}

/// `slip` is `None` for a value that fits. Otherwise it is called only if the test has no note yet.
#[inline]
fn note(at: Place, aspect: Aspect, slip: Option<&dyn Fn() -> Slip>) {
    let key = (EITHER.get().filter(|_| aspect == Aspect::Kind).unwrap_or(at), aspect);
    NOTES.with_borrow_mut(|notes| match notes.iter_mut().find(|(own, _)| *own == key) {
        Some((_, known)) if slip.is_none() => *known = None,
        Some(_) => {}
        None => notes.push((key, slip.map(|slip| slip()))),
    });
}

/// Notes whether a logged `value` is of the kind that the test at `at` expects. A null is of any.
#[inline]
fn note_kind(at: Place, value: &FieldValue, fits: bool, expected: &str, advice: &str) {
    let is_null = || match value {
        FieldValue::Json(json) => json.is_null(),
        _ => text_of(value) == Some("None"),
    };
    let slip = || Slip {
        mistake: at.mistake(format!(
            "this tests {expected}, but met only values such as {}, so it can never match{advice}",
            clipped(&format_args!("{value:?}"))
        )),
        variant: None,
    };
    if fits {
        note(at, Aspect::Kind, None);
    } else if !is_null() {
        note(at, Aspect::Kind, Some(&slip));
    }
}

fn text_of(value: &FieldValue) -> Option<&str> {
    match value {
        FieldValue::Text(text) | FieldValue::Printed(text) => Some(text),
        FieldValue::Json(json) => json.as_str(),
        _ => None,
    }
}

/// Takes notes on a comparison of `value` with a constant.
#[inline]
pub fn note_comparison(at: Place, value: &Datum, constant: &Datum, is_equality: bool) {
    match (value, constant) {
        (Datum::Dynamic(value), Datum::Int(_) | Datum::Float(_)) => {
            // The library decides what text with a digit in it is.
            let has_digit = |text: &str| text.contains(|it: char| it.is_ascii_digit());
            let fits = value.as_float().is_some() || text_of(value).is_some_and(has_digit);
            note_kind(at, value, fits, "a number", "");
        }
        (Datum::Dynamic(value), Datum::Bool(_)) => {
            let is_bool = |text: &str| text.contains("true") || text.contains("false");
            let fits = matches!(value, FieldValue::Bool(_)) || text_of(value).is_some_and(is_bool);
            note_kind(at, value, fits, "a `bool`", "");
        }
        (Datum::Dynamic(value), Datum::Text(expected)) => {
            let fits = match value {
                FieldValue::Int(_) | FieldValue::Float(_) => expected.parse::<f64>().is_ok(),
                FieldValue::Bool(_) => expected.parse::<bool>().is_ok(),
                _ => text_of(value).is_some() || value.to_string().as_str() == expected.as_str(),
            };
            note_kind(at, value, fits, "text", "; if that is meant, write `text(\"..\")`");
            if let Some(text) = text_of(value).filter(|_| is_equality) {
                note_text(at, text, expected);
            }
        }
        (Datum::Text(text), Datum::Text(expected)) if is_equality => note_text(at, text, expected),
        (Datum::Int(whole), Datum::Float(float)) if is_equality && float.fract() != 0.0 => {
            note_kind(at, &(*whole).into(), false, "a fraction", "")
        }
        (_, Datum::Variant(expected)) if is_equality => note_variant(at, value, expected),
        _ => {}
    }
}

/// Takes notes on a matcher that looks for `part` in the text of `value`.
#[inline]
pub fn note_part_of_text(at: Place, value: &FieldValue, part: &str) {
    let is_number = matches!(value, FieldValue::Int(_) | FieldValue::Float(_));
    let is_in_number = |it: char| it.is_ascii_digit() || "-.e".contains(it);
    note_kind(at, value, !is_number || part.chars().all(is_in_number), "text", "");
}

/// Takes notes on a matcher of elements.
pub fn note_collection(at: Place, value: &FieldValue) {
    let fits = match value {
        FieldValue::Json(json) => json.is_array() || json.is_object(),
        FieldValue::Text(text) => text.ends_with([']', '}', ')']),
        other => matches!(other, FieldValue::Nested(_) | FieldValue::Printed(_)),
    };
    note_kind(at, value, fits, "a collection", "; for one of several values, write `a | b`");
}

#[inline]
fn note_text(at: Place, text: &str, expected: &str) {
    let is_same_level = |names: &&[&str]| {
        [expected, text].iter().all(|own| names.iter().any(|it| it.eq_ignore_ascii_case(own)))
    };
    let slip = || {
        let [text, expected] = [text, expected].map(|it| clipped(&format_args!("{it:?}")));
        let message = format!(
            "no value is {expected}, but one is {text}: write that, or `text({expected})` if you mean only this spelling"
        );
        Slip { mistake: at.mistake(message), variant: None }
    };
    if text == expected {
        note(at, Aspect::Spelling, None);
    } else if text.eq_ignore_ascii_case(expected)
        || SAME_LEVELS.iter().any(is_same_level)
        || is_mangled(text, expected)
    {
        note(at, Aspect::Spelling, Some(&slip));
    }
}

/// Whether `label` is how a C++ compiler spells the type `name`, which is what Kokkos calls a kernel with no label.
#[inline]
fn is_mangled(label: &str, name: &str) -> bool {
    let mut rest = label.strip_prefix(['N', 'Z']).unwrap_or(label);
    rest.starts_with(|first: char| first.is_ascii_digit())
        && name.split(['<', '(', '{']).next().unwrap_or(name).split("::").all(|word| {
            let after = rest.trim_start_matches(|it: char| it.is_ascii_digit());
            let is_next = rest[..rest.len() - after.len()].parse() == Ok(word.len());
            word.is_empty() || is_next && after.strip_prefix(word).map(|it| rest = it).is_some()
        })
        && !name.is_empty()
}

/// Takes notes on a test for the variant `expected`.
pub fn note_variant(at: Place, value: &Datum, expected: &str) {
    let Some((name, fields)) = value.destructure() else { return };
    let is_inside = matches!(name, "Some" | "Ok" | "Err")
        && fields.iter().any(|(_, it)| it.destructure().is_some_and(|it| it.0 == expected));
    let typos = (name.len().max(expected.len()) / LETTERS_PER_TYPO_IN_A_VARIANT).min(2);
    let slip = || {
        let near = if is_inside { format!("{name}({expected})") } else { name.into() };
        let message = format!(
            "no value is `{expected}`. Did you mean `{near}`? If not, declare it: `use my_program::{expected};`"
        );
        Slip { mistake: at.mistake(message), variant: Some(expected.into()) }
    };
    if name == expected {
        note(at, Aspect::Spelling, None);
    } else if is_inside && !matches!(expected, "None" | "Some" | "Ok" | "Err")
        || expected != "None" && strsim::osa_distance(name, expected) <= typos
    {
        note(at, Aspect::Spelling, Some(&slip));
    }
}
