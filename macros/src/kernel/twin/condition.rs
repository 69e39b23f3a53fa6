//! Translates what can bind variables only if it holds: the condition of an `if`, a `while` or a
//! `match` guard, and `let .. else`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{BinOp, Expr, Pat};

use super::translator::{Purpose, Translator};
use crate::kernel::syntax::at;

/// A translated condition.
pub struct Condition {
    /// These run first, and declare the variables that it binds.
    pub statements: TokenStream,
    /// A `Val<bool>`.
    pub test: TokenStream,
}

/// The operands of a chain of `&&`, if there is a `let` among them.
pub fn let_chain(condition: &Expr) -> Option<Vec<&Expr>> {
    fn operands(condition: &Expr) -> Vec<&Expr> {
        match condition {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                [operands(&both.left), vec![&both.right]].concat()
            }
            _ => vec![condition],
        }
    }
    Some(operands(condition)).filter(|all| all.iter().any(|it| matches!(it, Expr::Let(_))))
}

impl Translator {
    /// Translates a condition, and leaves the variables that it binds in scope.
    pub fn condition(&mut self, condition: &Expr) -> Condition {
        match let_chain(condition) {
            Some(operands) => self.chain(None, &operands),
            None => Condition { statements: TokenStream::new(), test: self.value(condition) },
        }
    }

    /// Translates `first && operands[0] && operands[1]` and so on.
    pub fn chain(&mut self, first: Option<Condition>, operands: &[&Expr]) -> Condition {
        let chain = self.temporary();
        let others = operands.iter().map(|operand| match operand {
            Expr::Let(binding) => {
                let subject = self.value(&binding.expr);
                self.test(&binding.pat, subject)
            }
            _ => self.condition(operand),
        });
        let steps = first.into_iter().chain(others);
        let steps =
            steps.map(|Condition { statements, test }| quote!(#statements #chain.and(#test);));
        Condition {
            statements: at!(operands[0] => let mut #chain = __twin::Conjunction::open(); #(#steps)*),
            test: quote!(#chain.close()),
        }
    }

    /// Returns the statements of `let pattern = value else otherwise`.
    pub fn let_else(&mut self, pattern: &Pat, value: TokenStream, otherwise: &Expr) -> TokenStream {
        // A closure made before the pattern's variables cannot see them.
        let (diverge, block) = (self.temporary(), self.expression(otherwise, Purpose::Effect));
        let Condition { statements, test } = self.test(pattern, value);
        at!(otherwise => let #diverge = || #block; #statements __twin::unless(#test, #diverge);)
    }
}
