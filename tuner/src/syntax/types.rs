//! The types of arguments.

use std::fmt;

use super::Language;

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

    /// The type with this C name, on a 64-bit Unix. Qualifiers are passed over.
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
    /// Fortran's `complex`, with the type of its parts.
    Complex(Scalar),
    /// A C++ type that only the compiler knows, such as a struct or an alias.
    User,
}

impl Element {
    /// The Fortran type with this name and kind.
    pub(crate) fn fortran(name: &str, kind: Option<i64>) -> Option<Self> {
        let real = match kind {
            None | Some(4) => Some(Scalar::F32),
            kind => (kind == Some(8)).then_some(Scalar::F64),
        };
        let bytes =
            u8::try_from(kind.unwrap_or(4)).ok().filter(|bytes| [1, 2, 4, 8].contains(bytes));
        match name {
            "real" => real.map(Self::Scalar),
            "complex" => real.map(Self::Complex),
            "integer" => bytes.map(|bytes| Self::Scalar(Scalar::Signed(bytes))),
            "logical" => bytes.map(|bytes| Self::Scalar(Scalar::Bool(bytes))),
            _ => None,
        }
    }

    /// How Fortran declares it, given `iso_c_binding`.
    pub(crate) fn fortran_name(self) -> String {
        let real = |scalar| if scalar == Scalar::F32 { "c_float" } else { "c_double" };
        match self {
            Self::Scalar(Scalar::Bool(bytes)) => format!("logical({bytes})"),
            Self::Scalar(Scalar::Signed(bytes) | Scalar::Unsigned(bytes)) => {
                format!("integer(c_int{}_t)", bytes * 8)
            }
            Self::Scalar(scalar) => format!("real({})", real(scalar)),
            Self::Complex(part) => format!("complex({})", real(part)),
            Self::User => unreachable!("an unknown Fortran type is an error"),
        }
    }
}

/// The type of an argument. It prints as it was written, with even spacing: `const float*`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Type {
    /// The words before the `*`.
    pub(crate) base: String,
    is_array: bool,
}

impl Type {
    pub(crate) fn parse(words: &[&str], language: Language) -> Result<Self, String> {
        let is_decoration =
            |word: &&str| ["const", "restrict", "__restrict", "__restrict__", "&"].contains(word);
        let words =
            &words[..words.iter().rposition(|word| !is_decoration(word)).map_or(0, |at| at + 1)];
        let (base, is_array) =
            words.strip_suffix(&["*"]).map_or((words, false), |base| (base, true));
        if base.last().is_none_or(|last| matches!(*last, "*" | "**")) {
            let example = if language == Language::Cxx { "const float*" } else { "real(8)*" };
            return Err(format!("a type is a name with at most one `*`, as in `{example}`"));
        }
        let mut text = String::new();
        for word in base {
            let ends_in_word = text.bytes().last().is_some_and(crate::tokens::is_word_byte);
            text += if ends_in_word && crate::tokens::is_name(word) { " " } else { "" };
            text += word;
        }
        Ok(Self { base: text, is_array })
    }

    /// Whether it has a `*`.
    pub fn is_array(&self) -> bool {
        self.is_array
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.base, if self.is_array { "*" } else { "" })
    }
}
