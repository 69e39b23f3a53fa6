//! What `wakeline check` runs. **Do not depend on this crate: use the command, or the macros of `wakeline`.**
//!
//! A *rule* is one call of an assertion macro, in a text that is never compiled. `wakeline-syntax` parses it as it
//! does for the macros, and `wakeline-trace` searches and reports as it does for them. This crate supplies what
//! rustc would: it evaluates the expressions, looks fields up by name, and finds mistakes.
//!
//! ```
//! use wakeline_rules::{Input, Options, Rules, Source, Verdict};
//!
//! # let path = std::env::temp_dir().join(format!("wakeline-rules-{}.jsonl", std::process::id()));
//! std::fs::write(&path, r#"{"level":"info"}"#)?;
//! let rules = Rules::parse(vec![Source::new("example", r#"contains_none!(trace, { level: "error" });"#)], false)?;
//! let input = Input::read(&[path.clone()], &rules, &Options::default())?;
//! assert!(matches!(rules.check(&input, None)[0].verdict, Verdict::Holds));
//! # std::fs::remove_file(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each part uses only those above it.
//!
//! | Part | Job |
//! |---|---|
//! | `mistake`, `stop` | places in the rules' text, the messages that point at them, and how they end a rule |
//! | `datum` | the values that rules compute with |
//! | `misfits` | notices tests that no value of the input could fit |
//! | `expression` | guards and closures |
//! | `pattern` | a parsed assertion, and the test of one event against one of its steps |
//! | `rule` | an assertion, and the parts of the input that it is about |
//! | `parse` | text to rules |
//! | `traces`, `log` | Wakeline traces and JSON logs as subjects |
//! | `input` | opens files, and tells the two kinds apart |
//! | `parts`, `run` | work out the parts that a rule is about, and run it on each |

mod datum;
mod expression;
mod input;
mod log;
mod misfits;
mod mistake;
mod parallel;
mod parse;
mod parts;
mod pattern;
mod rule;
mod run;
mod stop;
mod traces;
mod tuning;

pub use input::{Input, Options};
pub use log::TimeUnit;
pub use mistake::Source;
pub use rule::Rules;
pub use run::{Outcome, Verdict};
