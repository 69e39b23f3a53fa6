//! The programming models: OpenACC and OpenMP.

use std::str::FromStr;

use crate::{Error, ErrorKind, Result};

/// A programming model: a family of directives that make code parallel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Model {
    /// OpenACC, whose directives start with `acc`.
    OpenAcc,
    /// OpenMP, whose directives start with `omp`.
    OpenMp,
}

impl Model {
    pub(crate) const ALL: [Self; 2] = [Self::OpenAcc, Self::OpenMp];

    /// The word that marks a directive of this model.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::OpenAcc => "acc",
            Self::OpenMp => "omp",
        }
    }
}

impl FromStr for Model {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match &*name.trim().to_ascii_lowercase() {
            "openacc" | "acc" => Ok(Self::OpenAcc),
            "openmp" | "omp" => Ok(Self::OpenMp),
            _ => Err(Error::new(ErrorKind::Source, format!("`{name}` is not openacc or openmp"))),
        }
    }
}
