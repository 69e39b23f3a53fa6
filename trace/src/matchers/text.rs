//! Matchers for anything that is `AsRef<str>`, and for paths.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use wakeline_core::internal::clipped;

use super::{IntoMatcher, Matcher};
use crate::ambiguity;

/// Lets a matcher for text test a `FieldValue`, by the text that the value prints as. If the
/// matcher accepts only what is inside a wrapper such as `Some("..")`, the comparison is ambiguous.
macro_rules! also_dynamic {
    ([$($generics:tt)*] $matcher:ty) => {
        #[cfg(feature = "dynamic")]
        impl<$($generics)*> Matcher<crate::dynamic::FieldValue> for $matcher {
            #[inline]
            fn matches(&self, value: &crate::dynamic::FieldValue) -> bool {
                !value.is_json_null() && self.matches(&*value.to_text())
                    || value.has_text_inside(&|inner| self.matches(inner))
                        && value.is_ambiguous_against(&fmt::from_fn(|f| Matcher::<str>::describe(self, f)))
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Matcher::<str>::describe(self, f)
            }
        }
    };
}

/// The marker of `IntoMatcher` with which text matches a `PathBuf` or an `OsString`.
pub struct AsOsText;

/// Lets a matcher for text test those two types. Their bytes that are no Unicode count as U+FFFD.
macro_rules! also_os_text {
    ([$($generics:tt)*] $matcher:ty) => {
        also_os_text!([$($generics)*] $matcher, PathBuf);
        also_os_text!([$($generics)*] $matcher, OsString);
    };
    ([$($generics:tt)*] $matcher:ty, $owned:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoMatcher<$owned, AsOsText> for $matcher {
            fn accepts(&self, value: &$owned) -> bool {
                self.matches(&*value.to_string_lossy())
            }

            fn describe_accepted(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Matcher::<str>::describe(self, f)
            }
        }
    };
}

macro_rules! text_matchers {
    ($($(#[$doc:meta])* $function:ident $name:ident $method:ident $words:literal;)+) => {$(
        #[derive(Clone, Copy)]
        pub struct $name<S>(S);

        $(#[$doc])*
        #[inline]
        pub fn $function<S: AsRef<str>>(text: S) -> $name<S> {
            $name(text)
        }

        impl<T: AsRef<str> + ?Sized, S: AsRef<str>> Matcher<T> for $name<S> {
            #[inline]
            fn matches(&self, value: &T) -> bool {
                str::$method(value.as_ref(), self.0.as_ref())
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($words, "{:?}"), self.0.as_ref())
            }
        }

        also_dynamic!([S: AsRef<str>] $name<S>);
        also_os_text!([S: AsRef<str>] $name<S>);
    )+};
}

text_matchers! {
    /// Exactly this text, whichever string type holds it. A string literal in a field means this.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = text("a");
    /// assert!(matcher.matches("a") && !matcher.matches("ab"));
    /// ```
    text Text eq "";
    /// Text that starts with `text`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = starts_with("out/");
    /// assert!(matcher.matches("out/3.h5") && !matcher.matches("in/3.h5"));
    /// ```
    starts_with StartsWith starts_with "text that starts with ";
    /// Text that ends with `text`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = ends_with(".h5");
    /// assert!(matcher.matches("3.h5") && !matcher.matches("3.tmp"));
    /// ```
    ends_with EndsWith ends_with "text that ends with ";
    /// Text that has `text` in it. For a collection, see [`has_element`](super::has_element).
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = contains("x");
    /// assert!(matcher.matches("axpy") && !matcher.matches("dot"));
    /// ```
    contains Contains contains "text that contains ";
}

/// What a string literal means as the `message` of a `TracingEvent`: exactly this text. Other tools for testing
/// logs search for a part, so a message that has the text among its words is a near miss.
pub struct WholeMessage(pub &'static str);

impl<T: AsRef<str> + ?Sized> Matcher<T> for WholeMessage {
    #[inline]
    fn matches(&self, value: &T) -> bool {
        let (message, literal) = (value.as_ref(), self.0);
        if message == literal {
            ambiguity::fits(literal);
            return true;
        }
        let is_among_words = |(start, _)| {
            !message[..start].ends_with(char::is_alphanumeric)
                && !message[start + literal.len()..].starts_with(char::is_alphanumeric)
        };
        !literal.is_empty()
            && message.contains(literal)
            && message.match_indices(literal).any(is_among_words)
            && ambiguity::near_miss(
                literal,
                format_args!(
                    "has the message {}, of which {literal:?} is only a part",
                    clipped(&message)
                ),
                format_args!(
                    "write `contains({literal:?})`, or `text({literal:?})` if you mean the whole message"
                ),
            )
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

#[derive(Clone)]
pub struct Regex(regex::Regex);

/// Text in which `pattern` is found. Anchor it with `^` and `$` to match the whole text.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = regex(r"^step \d+$");
/// assert!(matcher.matches("step 12") && !matcher.matches("step x"));
/// ```
///
/// # Panics
///
/// If `pattern` does not parse. Inside the macros, a literal is checked at compile time.
#[track_caller]
pub fn regex(pattern: impl AsRef<str>) -> Regex {
    match regex::Regex::new(pattern.as_ref()) {
        Ok(regex) => Regex(regex),
        Err(error) => panic!("{error}"),
    }
}

impl<T: AsRef<str> + ?Sized> Matcher<T> for Regex {
    fn matches(&self, value: &T) -> bool {
        self.0.is_match(value.as_ref())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "text that matches /{}/", self.0)
    }
}

also_dynamic!([] Regex);
also_os_text!([] Regex);
