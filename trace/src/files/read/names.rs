//! Interns the names of types, variants and fields, since an `UntypedEvent` holds them as `&'static
//! str`.

use std::collections::HashMap;

use serde::de::Error;
use wakeline_core::internal::short_name;

use crate::dynamic::intern;
use crate::files::tuning::MAX_NAME_BYTES;

/// The names that a file has used so far, each with its [`short_name`].
#[derive(Default)]
pub struct KnownNames {
    known: HashMap<&'static str, &'static str, foldhash::fast::RandomState>,
    bytes: usize,
}

impl KnownNames {
    /// A name that the file has used before, and its [`short_name`].
    #[inline]
    pub fn known(&self, name: &str) -> Option<(&'static str, &'static str)> {
        self.known.get_key_value(name).map(|(name, short)| (*name, *short))
    }

    /// Interns `name`. `None` if [`intern`](Self::intern) would fail.
    pub fn keep(&mut self, name: &str) -> Option<&'static str> {
        self.intern::<serde::de::value::Error>(name).ok().map(|(name, _)| name)
    }

    /// Returns the interned name and its [`short_name`]. Fails if the name has a control character,
    /// or the file has too many names.
    pub fn intern<E: Error>(&mut self, name: &str) -> Result<(&'static str, &'static str), E> {
        if let Some(known) = self.known(name) {
            return Ok(known);
        }
        self.bytes += name.len();
        if self.bytes > MAX_NAME_BYTES {
            return Err(E::custom("the names of types and fields take more than 4 MiB"));
        }
        if name.contains(char::is_control) {
            return Err(E::custom(format_args!("{name:?} cannot name a type or a field")));
        }
        let name = intern(name);
        self.known.insert(name, short_name(name));
        Ok((name, short_name(name)))
    }
}
