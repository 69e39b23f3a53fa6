//! The types and shapes of arguments.
//!
//! A marker writes a type in the same way in every language: a name, then a `*` for an array. C's
//! names for numbers, such as `float`, are valid in every language.

use std::fmt;

use crate::{Error, ErrorKind, Result, tokens};

/// A type of number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// A truth value of this many bytes.
    Bool(u8),
    /// A signed integer of this many bytes.
    Signed(u8),
    /// An unsigned integer of this many bytes.
    Unsigned(u8),
    /// `float`
    F32,
    /// `double`
    F64,
}

impl Scalar {
    /// Its size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool(bytes) | Self::Signed(bytes) | Self::Unsigned(bytes) => bytes.into(),
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub(crate) fn is_real(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The type with this C name on a 64-bit Unix. Qualifiers such as `const` are ignored.
    pub(crate) fn named(words: &[&str]) -> Option<Self> {
        let is_qualifier = |word: &str| {
            ["const", "constexpr", "volatile", "static", "inline", "std", "::"].contains(&word)
        };
        let words: Vec<_> = words.iter().copied().filter(|word| !is_qualifier(word)).collect();
        let core =
            words.iter().copied().filter(|word| !matches!(*word, "signed" | "unsigned" | "int"));
        let integer = if words.contains(&"unsigned") { Self::Unsigned } else { Self::Signed };
        Some(match core.collect::<Vec<_>>()[..] {
            [] if !words.is_empty() => integer(4),
            ["char"] => integer(1),
            ["short"] => integer(2),
            ["long"] | ["long", "long"] => integer(8),
            ["bool"] => Self::Bool(1),
            ["float"] => Self::F32,
            ["double"] => Self::F64,
            ["size_t" | "uintptr_t"] => Self::Unsigned(8),
            ["ssize_t" | "ptrdiff_t" | "intptr_t"] => Self::Signed(8),
            [name] => {
                let (integer, name): (fn(u8) -> Self, _) = match name.strip_prefix('u') {
                    Some(name) => (Self::Unsigned, name),
                    None => (Self::Signed, name),
                };
                let width =
                    ["int8_t", "int16_t", "int32_t", "int64_t"].iter().position(|&n| n == name);
                integer(1 << width?)
            }
            _ => return None,
        })
    }
}

/// The type of a scalar, or of each element of an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Element {
    /// A number.
    Scalar(Scalar),
    /// A complex number, with the type of its two parts.
    Complex(Scalar),
    /// A type whose layout only the compiler knows, such as a struct or an alias.
    User,
}

/// The type of an argument. It prints as it was written, with even spacing: `const float*`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Type {
    /// The words before the `*`.
    pub(crate) base: String,
    is_array: bool,
}

impl Type {
    /// Parses the tokens before the colon of an argument. An error shows `example` as a valid type.
    pub(crate) fn parse(words: &[&str], example: &str) -> Result<Self, String> {
        let is_decoration =
            |word: &&str| ["const", "restrict", "__restrict", "__restrict__", "&"].contains(word);
        let words =
            &words[..words.iter().rposition(|word| !is_decoration(word)).map_or(0, |at| at + 1)];
        let (base, is_array) =
            words.strip_suffix(&["*"]).map_or((words, false), |base| (base, true));
        if base.last().is_none_or(|last| matches!(*last, "*" | "**")) {
            return Err(format!("a type is a name with at most one `*`, as in `{example}`"));
        }
        let mut text = String::new();
        for word in base {
            let ends_in_word = text.bytes().last().is_some_and(tokens::is_word_byte);
            text += if ends_in_word && tokens::is_name(word) { " " } else { "" };
            text += word;
        }
        Ok(Self { base: text, is_array })
    }

    /// Whether the type ends in `*`, which makes the argument an array.
    pub fn is_array(&self) -> bool {
        self.is_array
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.base, if self.is_array { "*" } else { "" })
    }
}

/// The extents of an array: its length along each axis.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape(Vec<u64>);

impl Shape {
    /// A shape with these extents.
    ///
    /// # Errors
    /// `Unresolved` if there is no extent, if one is 0, or if their product overflows.
    pub fn new(extents: impl Into<Vec<u64>>) -> Result<Self> {
        let extents = extents.into();
        let count = extents.iter().try_fold(1_u64, |count, &extent| count.checked_mul(extent));
        let cause = match count {
            Some(1..) if !extents.is_empty() => return Ok(Self(extents)),
            Some(_) => "an array needs extents of at least 1",
            None => "the element count does not fit 64 bits",
        };
        Err(Error::new(ErrorKind::Unresolved, format!("{cause}: {extents:?}")))
    }

    /// The extents, as they were written.
    pub fn extents(&self) -> &[u64] {
        &self.0
    }

    /// The number of elements.
    pub fn count(&self) -> u64 {
        self.0.iter().product()
    }
}
