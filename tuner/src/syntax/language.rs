//! Languages and programming models.

use std::path::Path;
use std::str::FromStr;

use crate::tokens::{self, Syntax};
use crate::{Error, ErrorKind, Result};

/// The language of a source file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    /// C++, and C that is valid as C++.
    Cxx,
    /// Free-form Fortran.
    Fortran,
}

impl Language {
    /// The language that a file's extension stands for.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        match &*path.as_ref().extension()?.to_str()?.to_ascii_lowercase() {
            "c" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" => {
                Some(Self::Cxx)
            }
            "f90" | "f95" | "f03" | "f08" | "f18" => Some(Self::Fortran),
            _ => None,
        }
    }

    pub(crate) fn syntax(self) -> &'static Syntax {
        match self {
            Self::Cxx => &tokens::CXX,
            Self::Fortran => &tokens::FORTRAN,
        }
    }

    /// Whether two names mean the same.
    pub(crate) fn same(self, a: &str, b: &str) -> bool {
        a == b || (self == Self::Fortran && a.eq_ignore_ascii_case(b))
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match &*name.trim().to_ascii_lowercase() {
            "c++" | "cxx" | "cpp" | "c" => Ok(Self::Cxx),
            "fortran" => Ok(Self::Fortran),
            _ => Err(Error::new(ErrorKind::Source, format!("`{name}` is not c++ or fortran"))),
        }
    }
}

/// The family of parallel directives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Model {
    /// `acc`
    OpenAcc,
    /// `omp`
    OpenMp,
}

impl Model {
    pub(crate) const ALL: [Self; 2] = [Self::OpenAcc, Self::OpenMp];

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
