//! Values of parameters, and configurations of them.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::{Error, ErrorKind, Result};

/// One value of a parameter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// A truth value. As a macro it is 1 or 0.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A real number.
    Float(f64),
    /// A word such as `dynamic`. As a macro it has no quotes.
    Text(Arc<str>),
    /// Several values. As a macro they are joined by commas.
    List(Arc<[Value]>),
}

impl Value {
    /// Reads a number, `True` or `False`; anything else is text.
    pub fn parse(text: &str) -> Self {
        match text.trim() {
            "True" => Self::Bool(true),
            "False" => Self::Bool(false),
            text => match (text.parse(), text.parse::<f64>()) {
                (Ok(int), _) => Self::Int(int),
                (_, Ok(float)) if float.is_finite() => Self::Float(float),
                _ => Self::from(text),
            },
        }
    }

    /// The value as an integer, if it is one. A truth value gives 1 or 0.
    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Int(int) => Some(int),
            Self::Bool(truth) => Some(truth.into()),
            _ => None,
        }
    }

    /// The value as a float, if it is a number or a truth value.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(float) => Some(float),
            _ => self.as_int().map(|int| int as f64),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{}", u8::from(*truth)),
            Self::Int(int) => write!(f, "{int}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Text(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str(&items.iter().map(Self::to_string).collect::<Vec<_>>().join(","))
            }
        }
    }
}

macro_rules! convert {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
convert!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => Text, String => Text);

/// A configuration: one value for each parameter. It prints as `chunk=32 schedule=static`.
///
/// ```
/// let config: wakeline_tuner::Config = [("chunk", 32), ("lanes", 4)].into_iter().collect();
/// assert_eq!(config.int::<usize>("chunk")?, 32);
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Config(Vec<(Arc<str>, Value)>);

impl Config {
    /// The value of the parameter `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|&(known, _)| known == name).map(|(_, value)| value)
    }

    /// The value of an integer parameter, in the type that the caller needs.
    ///
    /// # Errors
    /// `Space` if there is no such parameter, or its value is not an integer that fits `T`.
    pub fn int<T: TryFrom<i64>>(&self, name: &str) -> Result<T> {
        self.get(name).and_then(|value| value.as_int()?.try_into().ok()).ok_or_else(|| {
            let wanted = std::any::type_name::<T>();
            Error::new(ErrorKind::Space, format!("`{self}` has no `{name}` that fits {wanted}"))
        })
    }

    /// The names and values, in the order of the parameters.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}

impl<N: Into<Arc<str>>, V: Into<Value>> FromIterator<(N, V)> for Config {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.write_str(&pairs.join(" "))
    }
}

impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
