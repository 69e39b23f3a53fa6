//! Mistakes in the rules, each with its line and column.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use wakeline_core::internal::{clipped, one_line};

use crate::tuning::{CONTEXT_CHARS, LEAST_SIMILARITY, NAMES_LISTED};

/// A text of rules.
pub struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Source {
    /// Messages call it `name`.
    pub fn new(name: &str, text: &str) -> Self {
        // rustc does the same, also inside strings.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        // With a CR alone as the line end, a comment would hide the rules after it.
        let text = text.replace('\r', "\n");
        Self { name: clipped(&name), text }
    }
}

/// A stretch of one line of a source.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Place {
    pub source: usize,
    /// From 1.
    pub line: usize,
    /// In characters, from 0.
    pub column: usize,
    pub width: usize,
}

#[derive(Clone)]
pub struct Mistake {
    pub place: Place,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Mistake>;

impl Place {
    pub fn mistake(self, message: impl Into<String>) -> Mistake {
        Mistake { place: self, message: message.into() }
    }
}

impl Mistake {
    /// Leaves a search in which this mistake has come to light, as a test of an event can return only `bool`.
    #[cold]
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }

    /// Runs `work`, and returns a mistake that it has raised.
    pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
            payload.downcast().map_or_else(|other| resume_unwind(other), |own| *own)
        })
    }

    /// The message, and the line with a mark under the place.
    pub fn render(&self, sources: &[Source]) -> String {
        let Place { source, line, column, width } = self.place;
        let Source { name, text } = &sources[source];
        let chars =
            Vec::from_iter(text.lines().nth(line.saturating_sub(1)).unwrap_or_default().chars());
        let width = width.min(CONTEXT_CHARS);
        let shown = |from: usize, to: usize| {
            let part = String::from_iter(&chars[from.min(chars.len())..to.min(chars.len())]);
            one_line(&part.replace('\t', "    "), usize::MAX)
        };
        let before = shown(column.saturating_sub(CONTEXT_CHARS), column);
        let (own, after) =
            (shown(column, column + width), shown(column + width, column + width + CONTEXT_CHARS));
        let (margin, indent) =
            (" ".repeat(line.to_string().len()), " ".repeat(before.chars().count()));
        format!(
            "{}\n{margin}--> {name}:{line}:{}\n{line} | {before}{own}{after}\n{margin} | {indent}{}",
            one_line(&self.message, usize::MAX),
            column + 1,
            "^".repeat(own.chars().count().max(1)),
        )
    }
}

/// The one of `known` that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let similarity = |other: &str| {
        let other = other.to_lowercase();
        let is_part =
            other.len().min(name.len()) > 3 && (other.contains(&name) || name.contains(&other));
        let spelling = strsim::jaro_winkler(&name, &other);
        if is_part { spelling.max(LEAST_SIMILARITY) } else { spelling }
    };
    let scored = known.into_iter().map(|other| (similarity(other), other));
    // Of equally good names, the first wins.
    let best = scored.min_by(|one, other| other.0.total_cmp(&one.0))?;
    (best.0 >= LEAST_SIMILARITY).then_some(best.1)
}

/// Completes a message about the unknown `name`: the nearest of `known`, or else a list of them.
pub fn suggestion(name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "there are none".into(),
        None if known.len() > NAMES_LISTED => {
            format!("there are `{}` and more", known[..NAMES_LISTED].join("`, `"))
        }
        None => format!(
            "there {} `{}`",
            if known.len() == 1 { "is" } else { "are" },
            known.join("`, `")
        ),
    }
}

/// Rules last until the process ends, and the search names their parts by `&'static str`.
pub fn leak(text: impl Into<String>) -> &'static str {
    text.into().leak()
}
