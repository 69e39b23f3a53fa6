//! The values that captures hold.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use wakeline_trace::FieldValue;

use crate::datum::Datum;

/// A [`Datum`] in half the room, since a capture may have millions. Ids are whole numbers or strings, and those
/// are compared without a detour.
#[derive(Clone)]
pub enum Captured {
    Int(i64),
    /// A whole number under a key.
    LoggedInt(i64),
    /// A string of a log that equals only itself, and no number.
    LoggedText(&'static str),
    Other(Box<Datum>),
}

impl Captured {
    #[inline]
    pub fn new(value: &Datum) -> Self {
        match *value {
            Datum::Int(whole) if let Ok(whole) = whole.try_into() => Self::Int(whole),
            Datum::Dynamic(FieldValue::Int(whole)) if let Ok(whole) = whole.try_into() => {
                Self::LoggedInt(whole)
            }
            _ => Self::Other(value.clone().into()),
        }
    }

    #[inline]
    pub fn into_datum(self) -> Datum {
        match self {
            Self::Int(whole) => Datum::Int(whole.into()),
            Self::LoggedInt(whole) => Datum::Dynamic(whole.into()),
            Self::LoggedText(text) => Datum::Dynamic(text.into()),
            Self::Other(value) => *value,
        }
    }

    fn with_datum<R>(&self, visit: impl FnOnce(&Datum) -> R) -> R {
        if let Self::Other(value) = self { visit(value) } else { visit(&self.clone().into_datum()) }
    }
}

impl PartialEq for Captured {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(one), Self::Int(other)) | (Self::LoggedInt(one), Self::LoggedInt(other)) => {
                one == other
            }
            (Self::LoggedText(one), Self::LoggedText(other)) => one == other,
            _ => self.with_datum(|one| other.with_datum(|other| one == other)),
        }
    }
}

impl PartialOrd for Captured {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(one), Self::Int(other)) | (Self::LoggedInt(one), Self::LoggedInt(other)) => {
                Some(one.cmp(other))
            }
            _ => self.with_datum(|one| other.with_datum(|other| one.partial_cmp(other))),
        }
    }
}

/// Each has the hash of its `Datum`.
impl Hash for Captured {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Int(whole) | Self::LoggedInt(whole) => state.write_u64(*whole as u64),
            Self::LoggedText(text) => text.hash(state),
            Self::Other(value) => value.hash(state),
        }
    }
}

impl fmt::Debug for Captured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_datum(|value| value.fmt(f))
    }
}
