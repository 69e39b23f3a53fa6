//! The values that `{ key: pattern }` can match: those whose fields are known only at run time.

use std::borrow::Cow;
use std::fmt::{self, Debug};

use wakeline_core::internal::Probe;

use super::Matcher;

use crate::ambiguity;
use crate::dynamic::{FieldValue, Fields};
use crate::tuning::{EVENTS_SEARCHED_FOR_A_KEY, LEAST_SIMILARITY_OF_KEYS};

/// A value that may have keys.
#[diagnostic::on_unimplemented(
    message = "a value of type `{Self}` has no keys to match",
    label = "`{{ key: pattern }}` does not fit this field",
    note = "it takes the `fields` of a `TracingEvent` or an `UntypedEvent`, or a `serde_json::Value`; for a struct, write its name before the braces"
)]
pub trait Keyed: Debug {
    /// What a key leads to.
    type Child: Keyed<Child = Self::Child> + Scalar + Clone;

    /// The value under exactly this key.
    fn child(&self, key: &str) -> Option<Cow<'_, Self::Child>>;

    /// The value under a key that differs from this one only in its case and its separators, and that key.
    fn child_like(&self, key: &str) -> Option<(&str, &Self::Child)>;

    /// A value under this key in a nested object, and the keys that lead to that object, innermost first.
    fn descendant(&self, _key: &str) -> Option<(Vec<&str>, &Self::Child)> {
        None
    }

    /// The keys, for a report.
    fn keys(&self) -> Vec<String>;
}

/// The value under `key`. A key with dots is also a path through nested values, as logs write it either way.
#[inline]
pub fn find<'v, V: Keyed>(value: &'v V, key: &str) -> Option<Cow<'v, V::Child>> {
    value.child(key).or_else(|| {
        key.match_indices('.').find_map(|(dot, _)| match value.child(&key[..dot])? {
            Cow::Borrowed(outer) => find(outer, &key[dot + 1..]),
            Cow::Owned(outer) => Some(Cow::Owned(find(&outer, &key[dot + 1..])?.into_owned())),
        })
    })
}

/// Whether two keys are as alike as `status_code` and `statusCode`.
fn are_alike(one: &str, other: &str) -> bool {
    letters(one).eq(letters(other))
}

/// A key in lower case and with no separators.
pub fn letters(key: &str) -> impl Iterator<Item = u8> {
    key.bytes().filter(|it| !b"_-.".contains(it)).map(|it| it.to_ascii_lowercase())
}

/// A value under a key, as matchers and captures get it.
pub trait Scalar {
    /// The value.
    fn scalar(&self) -> Cow<'_, FieldValue>;
}

impl Keyed for Fields {
    type Child = FieldValue;

    #[inline]
    fn child(&self, key: &str) -> Option<Cow<'_, FieldValue>> {
        self.get(key).map(Cow::Borrowed)
    }

    fn child_like(&self, key: &str) -> Option<(&str, &FieldValue)> {
        self.iter().find(|(own, _)| are_alike(own, key))
    }

    fn keys(&self) -> Vec<String> {
        self.iter().map(|(key, _)| key.into()).collect()
    }
}

impl Keyed for FieldValue {
    type Child = Self;

    fn child(&self, key: &str) -> Option<Cow<'_, Self>> {
        match self.nested() {
            Some(fields) => fields.child(key),
            None => self
                .parts()?
                .into_iter()
                .find(|(own, _)| own == key)
                .map(|(_, value)| Cow::Owned(value)),
        }
    }

    fn child_like(&self, key: &str) -> Option<(&str, &Self)> {
        self.nested()?.child_like(key)
    }

    fn keys(&self) -> Vec<String> {
        self.parts().into_iter().flatten().map(|(key, _)| key).collect()
    }
}

impl Scalar for FieldValue {
    #[inline]
    fn scalar(&self) -> Cow<'_, Self> {
        Cow::Borrowed(self)
    }
}

#[cfg(feature = "files")]
impl Keyed for serde_json::Value {
    type Child = Self;

    #[inline]
    fn child(&self, key: &str) -> Option<Cow<'_, Self>> {
        self.get(key)
            .or_else(|| self.as_array()?.get(key.parse::<usize>().ok()?))
            .map(Cow::Borrowed)
    }

    fn child_like(&self, key: &str) -> Option<(&str, &Self)> {
        self.as_object()?
            .iter()
            .find(|(own, _)| are_alike(own, key))
            .map(|(own, value)| (&**own, value))
    }

    fn descendant(&self, key: &str) -> Option<(Vec<&str>, &Self)> {
        self.as_object()?.iter().find_map(|(own, value)| {
            let direct = value.as_object()?.get(key).map(|found| (Vec::new(), found));
            let (mut outer, found) = direct.or_else(|| value.descendant(key))?;
            outer.push(own);
            Some((outer, found))
        })
    }

    fn keys(&self) -> Vec<String> {
        self.as_object().into_iter().flat_map(|object| object.keys().cloned()).collect()
    }
}

#[cfg(feature = "files")]
impl Scalar for serde_json::Value {
    #[inline]
    fn scalar(&self) -> Cow<'_, FieldValue> {
        Cow::Owned(FieldValue::of_json(self))
    }
}

/// Runs `test` on what `value` has under `key`, or notes that it has nothing there.
#[inline]
pub fn under_key<'p, V: Keyed>(
    probe: &mut Probe<'p>,
    value: &V,
    (key, expected): (&'static str, &'static str),
    test: impl FnOnce(&mut Probe<'p>, &V::Child) -> bool,
) -> bool {
    match find(value, key) {
        Some(child) => {
            ambiguity::fits(key);
            test(probe, &child)
        }
        None if probe.explanation.is_some() => lacks_key(probe, key, expected, value),
        None if let Some((own, child)) = value.child_like(key) => {
            let words = format_args!("has the key `{own}`, where the pattern has `{key}`");
            test(probe, child)
                && ambiguity::answer(format_args!("{key}"), words, &"spell the key as it is logged")
        }
        None if let Some((outer, child)) = value.descendant(key) => {
            let path = path(&outer, key);
            test(probe, child)
                && ambiguity::near_miss(
                    key,
                    format_args!("has `{path}`, where the pattern has `{key}`"),
                    format_args!(
                        "write `{{ {path}: .. }}`. If you do mean a key that no event has, test for it in a closure"
                    ),
                )
        }
        None => {
            // Captures are tested last, so the rest of the step has matched.
            if let (true, Some(bindings)) = (expected.starts_with('?'), &mut probe.bindings) {
                bindings.lacking_keys += 1;
                if bindings.lacking_keys <= EVENTS_SEARCHED_FOR_A_KEY
                    && bindings.similar_key.is_none()
                {
                    bindings.similar_key = similar(key, value.keys()).map(|it| Box::new((key, it)));
                }
            }
            false
        }
    }
}

/// One of `keys` that `key` may have been meant to be, such as `order_id` for `order`.
fn similar(key: &str, keys: Vec<String>) -> Option<String> {
    let is_word_of = |word: &str, name: &str| name.split(['_', '-', '.']).any(|it| it == word);
    let key = key.to_lowercase();
    keys.into_iter().find(|other| {
        let other = other.to_lowercase();
        is_word_of(&key, &other)
            || is_word_of(&other, &key)
            || strsim::jaro_winkler(&key, &other) >= LEAST_SIMILARITY_OF_KEYS
    })
}

/// The whole key of a [descendant](Keyed::descendant), as a pattern would have it.
fn path(outer: &[&str], key: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let keys = Vec::from_iter(outer.iter().rev().copied().chain([key]));
        write!(f, "{:?}", keys.join("."))
    })
}

#[cold]
fn lacks_key(probe: &mut Probe<'_>, key: &'static str, expected: &str, value: &impl Keyed) -> bool {
    let found = fmt::from_fn(|f| match (&value.keys()[..], value.descendant(key)) {
        ([], _) => f.write_str("no such key"),
        (_, Some((outer, _))) => write!(f, "no such key, but there is {}", path(&outer, key)),
        (keys, None) => write!(f, "no such key among {}", keys.join(", ")),
    });
    probe.enter(key);
    probe.note(false, &expected, &found)
}

/// Matches [`Fields`], or a value with keys, that has a field with this name and value. In a pattern,
/// `{ name: value }` says the same, and also takes matchers and captures. This one can stand inside another
/// matcher, as in `has_element(has_field("sku", 7))`.
pub fn has_field(name: &'static str, value: impl Into<FieldValue>) -> HasField {
    HasField(name, value.into())
}

pub struct HasField(&'static str, FieldValue);

impl<V: Keyed> Matcher<V> for HasField {
    fn matches(&self, value: &V) -> bool {
        find(value, self.0).is_some_and(|child| *child.scalar() == self.1)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "has_field({:?}, {:?})", self.0, self.1)
    }
}
