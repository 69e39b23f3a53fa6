mod assignment;
mod call;
mod control;
mod expression;
mod for_loop;
mod function;
mod macros;
mod pattern;
mod statement;
mod translator;

pub use function::{associated, helper};
