//! The parser of Wakeline's patterns. **Do not depend on this crate: use `wakeline`.** The assertion
//! macros turn its result into code, and `wakeline check` interprets it, so both read one syntax.
//!
//! In `contains_in_order!(trace, [Begin { id: ?k } | Resume { id: ?k }, End(?k) if k > 0])`:
//!
//! - the *subject* is `trace`, and the list is a sequence of two *steps*;
//! - a *term* is anything that tests an event or a field, such as `End(?k)` or `?k`;
//! - the first step has two *alternatives*;
//! - `?k` is a *capture*, and `if k > 0` is a *guard*.
//!
//! The user's expressions stay tokens. So rustc reports their errors, the macros do not need syn's
//! full parser, and they stay quick although they are built without optimisation.
//!
//! | Stage | Files |
//! |---|---|
//! | parse into the types of `ast` | `parse`, `sequence`, `term` |
//! | validate, and number the captures | `valid`, `captures` |
//! | what both back ends ask of the result | `comparison`, `mistakes`, `source` |

#![allow(missing_docs, reason = "only Wakeline's own crates use this one")]

pub mod ast;
mod captures;
pub mod comparison;
pub mod mistakes;
mod parse;
mod sequence;
pub mod source;
mod term;
pub mod tokens;
mod tuning;
mod valid;

use proc_macro2::{Ident, TokenTree};

pub use captures::Capture;
pub use parse::check_depth;

/// Parses the arguments of the macro `name`. The captures are in the order of their slots.
pub fn invocation(
    name: &Ident,
    arguments: &[TokenTree],
) -> syn::Result<(ast::Invocation, Vec<Capture>)> {
    let mut call = parse::call(name, arguments)?;
    valid::check(&mut call)?;
    let captures = captures::resolve(&mut call)?;
    Ok((call, captures))
}
