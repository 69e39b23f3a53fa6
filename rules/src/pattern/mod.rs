//! A parsed assertion, which any thread can turn into the search's `Compiled`.
//!
//! | File | Job |
//! |---|---|
//! | `term` | what tests an event or a field |
//! | `captured` | the values that captures hold |
//! | `matching` | runs a term, with the same calls as the macros' output makes, so that reports agree |
//! | `assertion` | the terms, guards and counts of one macro call |

mod assertion;
mod captured;
mod matching;
mod term;

pub use assertion::{Alternative, Assertion, GuardComparison, Question};
pub use matching::{Captures, Operand};
pub use term::{Field, Form, Term, Test};
