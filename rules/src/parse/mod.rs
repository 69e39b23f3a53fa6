//! Turns the text of rules into [`Rules`](crate::Rules).
//!
//! | File | Parses |
//! |---|---|
//! | `scope` | nothing: it holds the names that `let` and `for` have defined, and turns spans into places |
//! | `expression` | constants, guards and the bodies of closures |
//! | `matcher` | the expressions that test a field or a count |
//! | `subject` | `trace`, and the methods that give parts of it |
//! | `assertion` | one macro call, from what `wakeline-syntax` has made of it |
//! | `statement` | the whole text |

mod assertion;
mod expression;
mod matcher;
mod scope;
mod statement;
mod subject;
