//! The source languages: one folder for each, and the list of them all.
//!
//! No code outside these folders tests which language a file has. To add a language:
//!
//! 1. Add a folder here whose `mod.rs` implements [`FrontEnd`]. The trait's docs say what each
//!    method must do, and [`crate::frontend`] has the shared parts to build it from.
//! 2. Declare the module, and add one line to the `languages!` list below.
//! 3. Add tests in `tuner/tests/tuner/`, and name the language in `docs/tuning.md`.
//! 4. Name it in the help of the `wakeline` command: `git grep -i fortran tools/cli` finds the places.

mod cxx;
mod fortran;

use std::path::Path;
use std::str::FromStr;

use crate::frontend::lines::LineKind;
use crate::frontend::{FrontEnd, Properties};
use crate::tokens::Lexicon;
use crate::{Error, ErrorKind, Result};

macro_rules! languages {
    ($($(#[$doc:meta])* $name:ident => $front_end:expr,)*) => {
        /// The language of a source file.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Language {
            $($(#[$doc])* $name,)*
        }

        impl Language {
            const ALL: &[Self] = &[$(Self::$name),*];

            pub(crate) fn front_end(self) -> &'static dyn FrontEnd {
                match self {
                    $(Self::$name => &$front_end,)*
                }
            }
        }
    };
}

// The name of a variant is part of the cache key, so renaming one makes users' caches miss.
languages! {
    /// C++, and C that is valid as C++.
    Cxx => cxx::Cxx,
    /// Free-form Fortran.
    Fortran => fortran::Fortran,
}

impl Language {
    pub(crate) fn properties(self) -> &'static Properties {
        self.front_end().properties()
    }

    pub(crate) fn lexicon(self) -> &'static Lexicon {
        self.properties().lexicon
    }

    /// The language of a file: by its extension, or else the first in which `text` has a marker.
    pub(crate) fn detect(path: &Path, text: &str) -> Result<Self> {
        let refuse = |cause| Error::new(ErrorKind::Source, format!("{}: {cause}", path.display()));
        let extension = path.extension().unwrap_or_default();
        let is_among = |all: &[&str]| all.iter().any(|it| extension.eq_ignore_ascii_case(it));
        let all = || Self::ALL.iter().copied();
        let mut unsupported = all().filter_map(|it| it.properties().unsupported);
        if let Some((_, cause)) = unsupported.find(|(extensions, _)| is_among(extensions)) {
            return Err(refuse(cause));
        }
        let has_markers = |it: &Self| {
            it.front_end().read_lines(text).iter().any(|line| line.kind == LineKind::Marker)
        };
        (all().find(|it| is_among(it.properties().extensions)))
            .or_else(|| all().find(has_markers))
            .ok_or_else(|| refuse("cannot tell its language: it has no `tuner` directive"))
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.trim().to_ascii_lowercase();
        let found = Self::ALL.iter().find(|it| it.properties().names.contains(&&*lower));
        found.copied().ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|it| it.properties().names[0]).collect();
            Error::new(ErrorKind::Source, format!("`{name}` is not {}", known.join(" or ")))
        })
    }
}
