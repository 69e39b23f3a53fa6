//! Changes a by-value argument of the launches with a given label.

use std::any::{TypeId, type_name};

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::Data;
use wakeline_kernel::param::Kind;

use crate::launch::{Launch, LaunchBackend, ScalarWords, encode};

/// A new value for one parameter. `apply` is called for each launch in turn.
pub(super) struct ArgumentUpdate<'v> {
    label: &'v str,
    parameter: &'v str,
    /// It must be the parameter's very type. Another one with the same scalars could give an enum a
    /// tag that no variant has, and a shader would store that in a view.
    type_id: TypeId,
    type_name: &'static str,
    words: ScalarWords,
    /// A dry run changes nothing, and only finds out whether the update would be refused.
    is_dry_run: bool,
    /// Whether a launch with the label has been found, or why such a launch refused the update.
    is_found: Result<bool, String>,
}

impl<'v> ArgumentUpdate<'v> {
    pub fn new<T: Data>(label: &'v str, parameter: &'v str, value: T, is_dry_run: bool) -> Self {
        let (type_id, type_name, words) = (TypeId::of::<T>(), type_name::<T>(), encode(&value));
        Self { label, parameter, type_id, type_name, words, is_dry_run, is_found: Ok(false) }
    }

    /// Updates the launch if it has the label, and returns whether it changed.
    pub fn apply<E: LaunchBackend>(&mut self, launch: &mut Launch<'_, E>) -> bool {
        if launch.label != self.label || self.is_found.is_err() {
            return false;
        }
        let first_word = self.first_word(launch);
        let changed = first_word.as_ref().ok().copied().filter(|_| !self.is_dry_run);
        if let Some(first) = changed {
            launch.arguments.words[first..][..self.words.len()].copy_from_slice(&self.words);
        }
        self.is_found = first_word.map(|_| true);
        changed.is_some()
    }

    fn first_word<E: LaunchBackend>(&self, launch: &Launch<'_, E>) -> Result<usize, String> {
        let params = launch.program.map(|it| it.params()).unwrap_or_default();
        let mut first_word = 0;
        for param in params {
            if param.kind != Kind::Uniform || param.name != self.parameter {
                first_word += param.words();
            } else if param.type_id == self.type_id {
                return Ok(first_word);
            } else {
                return Err(format!("it takes `{}`, not `{}`", param.type_name, self.type_name));
            }
        }
        Err("its kernel takes no parameter of that name by value".into())
    }

    pub fn outcome(self) -> Result<()> {
        let Self { label, parameter, is_found, .. } = self;
        let cause = match is_found {
            Ok(true) => return Ok(()),
            Ok(false) => "no launch has that label".into(),
            Err(cause) => cause,
        };
        let message = format!("cannot set `{parameter}` of {label:?}: {cause}");
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }
}
