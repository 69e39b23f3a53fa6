use std::borrow::Borrow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;
use std::sync::Arc;
use std::{fmt, ops, slice};

const INLINE: usize = 23;
const CACHED: usize = 64;
/// Longer texts are not worth keeping alive in the cache.
const LONGEST_CACHED: usize = 1024;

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
#[derive(Clone)]
pub struct Label(Text);

#[derive(Clone)]
enum Text {
    Inline(Inline),
    Shared(Arc<str>),
}

/// The text's bytes, and in the last byte its length plus one. They are put together in
/// registers, because reading a word that was written in pieces stalls the processor.
#[derive(Clone)]
#[repr(C)]
struct Inline(u64, u64, NonZeroU64);

impl Label {
    /// Copies or shares `text`.
    #[inline]
    pub fn new(text: &str) -> Self {
        if text.len() > INLINE {
            return Self(Text::Shared(share(text)));
        }
        let word = |start| word_at(text.as_bytes(), start).to_le();
        let length = ((text.len() as u64 + 1) << 56).to_le();
        let length = NonZeroU64::new(length).expect("one was added");
        Self(Text::Inline(Inline(word(0), word(8), word(16) | length)))
    }

    /// The text.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Text::Inline(inline) => {
                let len = usize::from(inline.2.get().to_ne_bytes()[7]) - 1;
                // SAFETY: `new` is the only writer. It lays out a whole `str` of `len` bytes, at
                // most `INLINE`, from the start of the three words, which have no padding.
                unsafe {
                    str::from_utf8_unchecked(slice::from_raw_parts(
                        (&raw const *inline).cast(),
                        len,
                    ))
                }
            }
            Text::Shared(text) => text,
        }
    }
}

/// The eight bytes from `start` as a little-endian number, with zeros past the end.
#[inline]
fn word_at(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    let count = rest.len();
    if let Some(word) = rest.first_chunk() {
        u64::from_le_bytes(*word)
    } else if count == 0 {
        0
    } else if let Some(last) = bytes.last_chunk() {
        u64::from_le_bytes(*last) >> (8 * (8 - count))
    } else if let (Some(first), Some(last)) = (rest.first_chunk(), rest.last_chunk()) {
        u64::from(u32::from_le_bytes(*first))
            | u64::from(u32::from_le_bytes(*last)) << (8 * (count - 4))
    } else {
        let byte = |index: usize| u64::from(rest[index]) << (8 * index);
        byte(0) | byte(count / 2) | byte(count - 1)
    }
}

/// The cache is searched whole, so that no two labels in use can keep evicting each other.
fn share(text: &str) -> Arc<str> {
    thread_local! {
        static RECENT: RefCell<Vec<Arc<str>>> = const { RefCell::new(Vec::new()) };
    }
    if text.len() > LONGEST_CACHED {
        return text.into();
    }
    let cached = RECENT.try_with(|recent| {
        let mut recent = recent.borrow_mut();
        let at = recent.iter().position(|known| **known == *text).unwrap_or_else(|| {
            recent.truncate(CACHED - 1);
            recent.push(text.into());
            recent.len() - 1
        });
        // Labels in use drift to the front, and leave the last place to one-off labels.
        recent.swap(at, at / 2);
        Arc::clone(&recent[at / 2])
    });
    cached.unwrap_or_else(|_| text.into())
}

impl Default for Label {
    fn default() -> Self {
        Self::new("")
    }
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
    Label, Label;
    Label, str;
    Label, &str;
    Label, String;
    Label, &String;
    str, Label;
    &str, Label;
    String, Label;
}

impl Eq for Label {}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl Hash for Label {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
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
