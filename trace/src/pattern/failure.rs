//! The error of an assertion, and the panic that shows it.

use std::fmt;
use std::io::IsTerminal;

/// Why a pattern did not hold. It prints as the report; `{:#}` adds a terminal's colours.
///
/// ```
/// let failure = wakeline::pattern![Some(2)].check(&[Some(1)]).unwrap_err();
/// assert_eq!(failure.kind(), wakeline::FailureKind::Mismatch);
/// assert!(failure.to_string().contains("expected 2, found 1"));
/// ```
#[derive(Clone)]
pub struct Failure {
    pub(crate) kind: FailureKind,
    pub(crate) lines: Vec<(Tone, String)>,
}

/// Why an assertion failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// The events do not satisfy the assertion.
    Mismatch,
    /// The verdict could depend on events that the trace lacks.
    Incomplete,
    /// The search used up its work budget.
    Undecided,
}

/// The style of a line of a report. Each value is the ANSI code that selects the style.
#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Plain = 0,
    Heading = 1,
    Faint = 2,
    Bad = 31,
    Good = 32,
}

impl Failure {
    /// What kind of failure this is.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// For a wait whose search matches at the end, although it did not while the events came.
    pub(crate) fn of_unsteady_pattern() -> Self {
        let problem = "the pattern matches only at a second look: its closures and guards must depend on \
                       nothing but the events";
        Self { kind: FailureKind::Undecided, lines: vec![(Tone::Heading, problem.into())] }
    }

    /// Puts `words` in front of the headline.
    pub(crate) fn prefix(&mut self, words: &str) {
        self.lines[0].1.insert_str(0, words);
    }

    /// Adds a paragraph at the end.
    pub(crate) fn append(&mut self, text: String) {
        self.lines.extend([(Tone::Plain, String::new()), (Tone::Plain, text)]);
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (tone, line)) in self.lines.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            match *tone as u8 {
                code @ 1.. if f.alternate() => write!(f, "\x1b[{code}m{line}\x1b[0m")?,
                _ => f.write_str(line)?,
            }
        }
        Ok(())
    }
}

/// The report, so that `unwrap` and a test that returns `Err` show it.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl std::error::Error for Failure {}

/// Panics with the report, at the place where the user called the macro `name`.
#[cold]
#[track_caller]
pub fn fail(name: &str, failure: &Failure, message: Option<fmt::Arguments<'_>>) -> ! {
    let message = message.map_or_else(String::new, |message| format!("{message}\n"));
    let declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    // Test runners differ in the stream on which they print a panic, so both must be terminals.
    if std::io::stdout().is_terminal() && std::io::stderr().is_terminal() && !declined {
        panic!("{name}! failed: {message}{failure:#}\n");
    }
    panic!("{name}! failed: {message}{failure}\n");
}

/// "1 event", "2 events" and so on.
pub(crate) fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
