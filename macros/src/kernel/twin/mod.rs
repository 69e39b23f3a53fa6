//! Translates a function into its twin, which records the function's operations as a shader.
//!
//! The macro knows no types, and needs none. It turns each expression of type `T` into one of type
//! `Val<T>`, and rustc infers the rest as it does for the function. For example, `a * 2.0` becomes
//! roughly `operators::mul(a.read(), constant(2.0))`. Syntax that has no translation becomes a
//! `compile_error!` at the same place.
//!
//! `function` is the entry point, and `translator` holds the state. Each other file adds the
//! methods of `Translator` for one kind of syntax, and they call each other as the syntax nests. In
//! the generated code, `__twin` is the module `twin` of `wakeline-kernel`.

mod assignment;
mod call;
mod closure;
mod condition;
mod control;
mod expression;
mod for_loop;
mod function;
mod macros;
mod pattern;
mod statement;
mod translator;

pub use function::{associated, helper};
