//! A source file as logical lines.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::syntax::Language;
use crate::syntax::lines::{self, Kind, Line};
use crate::{Error, ErrorKind, Result};

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub language: Language,
    pub text: String,
    pub lines: Vec<Line>,
    /// The files whose lines are among those.
    pub included: BTreeSet<PathBuf>,
}

impl File {
    pub fn new(path: &Path, text: &str, language: Option<Language>) -> Result<Self> {
        let text = lines::normalise(text);
        let refuse = |cause| Error::new(ErrorKind::Source, format!("{}: {cause}", path.display()));
        let extension = path.extension().unwrap_or_default();
        if language.is_none()
            && ["f", "for", "ftn", "f77"].iter().any(|e| extension.eq_ignore_ascii_case(e))
        {
            return Err(refuse(
                "fixed-form Fortran is not supported; if it is free form, name the language",
            ));
        }
        let has_markers = |&language: &Language| {
            lines::read(&text, language).iter().any(|line| line.kind == Kind::Tuner)
        };
        let language = (language.or(Language::of_path(path)))
            .or_else(|| [Language::Cxx, Language::Fortran].into_iter().find(has_markers))
            .ok_or_else(|| refuse("cannot tell its language: it has no `tuner` directive"))?;
        let (lines, included) = (lines::read(&text, language), BTreeSet::new());
        Ok(Self { path: path.into(), language, text, lines, included })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// An error that shows the line with this index.
    pub fn error(&self, kind: ErrorKind, line: usize, message: impl Display) -> Error {
        let Line { number, bytes, .. } = &self.lines[line];
        let mut text = format!("{}:{number}: {message}", self.path.display());
        for (number, physical) in (*number..).zip(self.text[bytes.clone()].lines()).take(8) {
            text += &format!("\n{number:>5} | {}", physical.chars().take(300).collect::<String>());
        }
        Error::new(kind, text)
    }
}
