//! Translates branches, `loop` and `while`, and the jumps `break`, `continue` and `return`.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Block, Expr, ExprBlock, ExprBreak, ExprContinue, ExprIf, ExprLoop, ExprMatch};
use syn::{ExprReturn, ExprWhile, Ident, Label, Lifetime, Pat};

use super::condition::Condition;
use super::pattern::may_have_effects;
use super::translator::{BreakTarget, Purpose, Translator, compile_error};
use crate::kernel::names::prefixed;
use crate::kernel::syntax::{at, is_same_name};

/// Prefixes for the variables that hold the jump targets of `break` and `continue`. They go before the
/// label and keep its hygiene, so rustc resolves the variable as it did the label.
const BREAK: &str = "__break_";
const CONTINUE: &str = "__continue_";

impl Translator {
    pub fn if_expression(&mut self, branch: &ExprIf, purpose: Purpose) -> TokenStream {
        let (ty, arms) = (purpose.ty(), self.arms(branch, purpose));
        at!(branch.if_token => {
            let mut __branch = __twin::Branch::<#ty>::open();
            #arms
            __branch.close()
        })
    }

    fn arms(&mut self, branch: &ExprIf, purpose: Purpose) -> TokenStream {
        let purpose = if branch.else_branch.is_some() { purpose } else { Purpose::Effect };
        let (Condition { statements, test }, then) = self.scoped(|this| {
            (this.condition(&branch.cond), this.block(&branch.then_branch, purpose))
        });
        let otherwise = branch.else_branch.as_ref().map(|(keyword, otherwise)| {
            let rest = match &**otherwise {
                Expr::If(next) => self.arms(next, purpose),
                last => {
                    let value = self.expression(last, purpose);
                    at!(last => __branch.set_result(#value);)
                }
            };
            at!(keyword => __branch.otherwise(); #rest)
        });
        at!(branch.if_token => { #statements __branch.when(#test); __branch.set_result(#then); } #otherwise)
    }

    pub fn match_expression(&mut self, choice: &ExprMatch, purpose: Purpose) -> TokenStream {
        let (ty, subject) = (purpose.ty(), self.temporary());
        // A guard may assign to a part of the subject that a later arm binds. If it might, each arm
        // reads the subject again.
        let (value, read) = if choice.arms.iter().any(|arm| may_have_effects(&arm.pat)) {
            (self.place(&choice.expr), at!(choice.expr => __twin::Val::get(&#subject)))
        } else {
            (self.value(&choice.expr), at!(choice.expr => __twin::Val::alias(&#subject)))
        };
        let arms = choice.arms.iter().zip(1..).map(|(arm, number)| {
            self.scoped(|this| {
                let Condition { statements: bindings, test } = this.test(&arm.pat, read.clone());
                let body = this.expression(&arm.body, purpose);
                // Rust has checked that the arms cover every value.
                if number == choice.arms.len() && !matches!(arm.pat, Pat::Guard(_)) {
                    return at!(arm => { #bindings __branch.set_result(#body); });
                }
                at!(arm => {
                    #bindings
                    __branch.when(#test);
                    __branch.set_result(#body);
                    __branch.otherwise();
                })
            })
        });
        at!(choice.match_token => {
            let #subject = #value;
            let mut __branch = __twin::Branch::<#ty>::open();
            #(#arms)*
            __branch.close()
        })
    }

    /// Translates `inside` as code that a `break` can leave.
    pub fn target(
        &mut self,
        node: &dyn ToTokens,
        label: Option<&Label>,
        purpose: Purpose,
        inside: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let name = label.map_or_else(|| self.temporary(), |label| label.name.ident.clone());
        let end = prefixed(BREAK, &name);
        self.targets.push(BreakTarget { name, is_loop: false, purpose });
        let (ty, inside) = (purpose.ty(), self.scoped(inside));
        self.targets.pop();
        at!(node => {
            let #end = __twin::JumpTarget::<#ty>::open();
            let __last = { #inside };
            #end.close(__last)
        })
    }

    pub fn labelled_block(&mut self, block: &ExprBlock, purpose: Purpose) -> TokenStream {
        match &block.label {
            Some(label) => {
                self.target(label, Some(label), purpose, |this| this.block(&block.block, purpose))
            }
            None => self.block(&block.block, purpose),
        }
    }

    /// Translates a loop's body as code that a `continue` can leave, and closes the generated
    /// `__loop`.
    pub fn loop_body(&mut self, body: &Block) -> TokenStream {
        let target = self.targets.last_mut().expect("a loop is open");
        target.is_loop = true;
        let next = prefixed(CONTINUE, &target.name);
        let (dummy, block) = (target.purpose.dummy(body), self.block(body, Purpose::Effect));
        at!(body =>
            let #next = __twin::JumpTarget::<()>::open();
            let __last = #block;
            #next.close(__last);
            __loop.close();
            #dummy
        )
    }

    pub fn endless_loop(&mut self, repeat: &ExprLoop, purpose: Purpose) -> TokenStream {
        self.target(&repeat.loop_token, repeat.label.as_ref(), purpose, |this| {
            let loop_body = this.loop_body(&repeat.body);
            at!(repeat.loop_token => let __loop = __twin::Loop::open(); #loop_body)
        })
    }

    pub fn while_loop(&mut self, repeat: &ExprWhile) -> TokenStream {
        self.target(&repeat.while_token, repeat.label.as_ref(), Purpose::Effect, |this| {
            let Condition { statements, test } = this.condition(&repeat.cond);
            let loop_body = this.loop_body(&repeat.body);
            at!(repeat.cond => let __loop = __twin::Loop::open(); #statements __loop.run_while(#test); #loop_body)
        })
    }

    /// The name and the purpose of the loop or block that a jump with this label leaves.
    fn find_target(&self, label: Option<&Lifetime>) -> Option<(Ident, Purpose)> {
        let mut targets = self.targets.iter().rev();
        let target = targets
            .find(|it| label.map_or(it.is_loop, |label| is_same_name(&it.name, &label.ident)))?;
        Some((label.map_or(&target.name, |label| &label.ident).clone(), target.purpose))
    }

    fn jump(
        &mut self,
        keyword: &dyn ToTokens,
        exit: &dyn ToTokens,
        value: Option<(&Expr, Purpose)>,
        purpose: Purpose,
    ) -> TokenStream {
        let value = match value {
            Some((value, purpose)) => self.expression(value, purpose),
            None => Purpose::Effect.dummy(keyword),
        };
        let dummy = purpose.dummy(keyword);
        at!(keyword => { #exit.leave(#value); #dummy })
    }

    pub fn break_jump(&mut self, jump: &ExprBreak, purpose: Purpose) -> TokenStream {
        let Some((target, wanted)) = self.find_target(jump.label.as_ref()) else {
            return compile_error(jump, "there is no loop to break out of");
        };
        let value = jump.expr.as_deref().map(|value| (value, wanted));
        self.jump(&jump.break_token, &prefixed(BREAK, &target), value, purpose)
    }

    pub fn continue_jump(&mut self, jump: &ExprContinue, purpose: Purpose) -> TokenStream {
        match self.find_target(jump.label.as_ref()) {
            Some((target, _)) => {
                self.jump(&jump.continue_token, &prefixed(CONTINUE, &target), None, purpose)
            }
            None => compile_error(jump, "there is no loop to continue"),
        }
    }

    pub fn return_jump(&mut self, jump: &ExprReturn, purpose: Purpose) -> TokenStream {
        let value = jump.expr.as_deref().map(|value| (value, Purpose::Value));
        self.has_return = true;
        self.jump(&jump.return_token, &at!(jump => __return), value, purpose)
    }
}
