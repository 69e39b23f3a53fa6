//! A new value for a parameter that launches take by value.

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::Data;
use wakeline_kernel::ir::Type;
use wakeline_kernel::param::Kind;

use crate::common::{Backend, Launch, Words};

/// It is offered to each launch in turn.
pub(super) struct Argument<'v> {
    label: &'v str,
    parameter: &'v str,
    types: Vec<Type>,
    words: Words,
    /// Only finds out whether it would be refused.
    is_trial: bool,
    /// Whether a launch has had the label, or why the first refused.
    is_found: Result<bool, String>,
}

impl<'v> Argument<'v> {
    pub fn new<T: Data>(label: &'v str, parameter: &'v str, value: T, is_trial: bool) -> Self {
        let mut words = Words::new();
        value.to_bits(&mut |_, word| words.push(word));
        Self { label, parameter, types: T::types(), words, is_trial, is_found: Ok(false) }
    }

    /// Says whether it changed the launch.
    pub fn apply<E: Backend>(&mut self, launch: &mut Launch<'_, E>) -> bool {
        if launch.label != self.label || self.is_found.is_err() {
            return false;
        }
        let first_word = self.first_word(launch);
        let changed = first_word.as_ref().ok().copied().filter(|_| !self.is_trial);
        if let Some(first) = changed {
            launch.arguments.words[first..][..self.words.len()].copy_from_slice(&self.words);
        }
        self.is_found = first_word.map(|_| true);
        changed.is_some()
    }

    fn first_word<E: Backend>(&self, launch: &Launch<'_, E>) -> Result<usize, String> {
        let (names, params) =
            launch.program.map(|it| (it.param_names, it.params())).unwrap_or_default();
        let mut first_word = 0;
        for (name, param) in names.iter().zip(params).filter(|(_, it)| it.kind == Kind::Uniform) {
            if *name != self.parameter {
                first_word += param.types.len();
            } else if param.types == self.types {
                return Ok(first_word);
            } else {
                return Err(format!("it takes {:?}, not {:?}", param.types, self.types));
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
