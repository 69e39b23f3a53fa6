//! Labels: the names of kernels, regions and views.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::{fmt, ops};

use hipstr::HipStr;

use crate::tuning::{CACHED_LABELS, LONGEST_CACHED_LABEL};

/// The name of a kernel, a region or a view: text that is cheap to make and to clone.
///
/// Short text is stored in place. Long text is shared, and a thread that makes the same label
/// again does not allocate again.
///
/// ```
/// let label = wakeline::Label::from("axpy");
/// assert_eq!(label, "axpy");
/// assert!(label.starts_with("ax"));
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(HipStr<'static>);

impl Label {
    /// Copies or shares `text`.
    #[inline]
    pub fn new(text: &str) -> Self {
        let is_cached =
            (HipStr::inline_capacity() + 1..=LONGEST_CACHED_LABEL).contains(&text.len());
        Self(if is_cached { shared(text) } else { text.into() })
    }

    /// The text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// This thread's recent copy of a long text. Without this cache, each of a million launches would keep its
/// own copy of its label. The cache is searched whole, so that two labels cannot keep evicting each other.
fn shared(text: &str) -> HipStr<'static> {
    thread_local! {
        static RECENT: RefCell<Vec<HipStr<'static>>> = const { RefCell::new(Vec::new()) };
    }
    let cached = RECENT.try_with(|recent| {
        let mut recent = recent.borrow_mut();
        let at = recent.iter().position(|known| known.as_str() == text).unwrap_or_else(|| {
            recent.truncate(CACHED_LABELS - 1);
            recent.push(text.into());
            recent.len() - 1
        });
        // Labels in use drift to the front, and leave the last place to one-off labels.
        recent.swap(at, at / 2);
        recent[at / 2].clone()
    });
    cached.unwrap_or_else(|_| text.into())
}

impl ops::Deref for Label {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Label {
    #[inline]
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Label {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&str> for Label {
    #[inline]
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Label {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

macro_rules! equal_as_text {
    ($($left:ty, $right:ty;)+) => {$(
        impl PartialEq<$right> for $left {
            #[inline]
            fn eq(&self, other: &$right) -> bool {
                self.as_bytes() == other.as_bytes()
            }
        }
    )+};
}

equal_as_text! {
    Label, str;
    Label, &str;
    Label, String;
    Label, &String;
    str, Label;
    &str, Label;
    String, Label;
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Label {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl serde::de::Visitor<'_> for Text {
            type Value = Label;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_str<E>(self, text: &str) -> Result<Label, E> {
                Ok(Label::new(text))
            }
        }

        deserializer.deserialize_str(Text)
    }
}
