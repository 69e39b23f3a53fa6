//! Branches, loops and jumps.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Block, Expr, ExprBlock, ExprBreak, ExprContinue, ExprForLoop, ExprIf, ExprLoop, ExprMatch,
    ExprMethodCall, ExprReturn, ExprWhile, Ident, Label, Lifetime, Pat,
};

use super::expression::{bare, is_inclusive};
use super::pattern::may_have_effects;
use super::{Translator, Want, refuse};
use crate::kernel::is_same;

/// A loop or a labelled block.
pub struct Target {
    /// Its label, or else a temporary.
    name: Ident,
    is_loop: bool,
    want: Want,
}

/// The `Exit` that `break` takes. It has its label's hygiene, so rustc finds it as it did the label.
fn end_of(target: &Ident) -> Ident {
    format_ident!("__end_of_{}", target, span = target.span())
}

/// The `Exit` that `continue` takes.
fn turn_of(target: &Ident) -> Ident {
    format_ident!("__turn_of_{}", target, span = target.span())
}

/// How a loop's items are nested in pairs by `enumerate` and `zip`.
enum Items {
    Single,
    Pairs(Box<[Items; 2]>),
}

/// Whether this is one of the iterator methods that the head of a `for` loop may use.
pub fn is_adaptor(call: &ExprMethodCall) -> bool {
    match call.method.to_string().as_str() {
        "iter" | "iter_mut" | "into_iter" | "rev" | "copied" | "enumerate" => call.args.is_empty(),
        "step_by" | "skip" | "take" | "zip" => call.args.len() == 1,
        _ => false,
    }
}

impl Translator {
    pub fn branch(&mut self, branch: &ExprIf, want: Want) -> TokenStream {
        let (ty, arms) = (want.ty(), self.arms(branch, want));
        at!(branch.if_token => {
            let mut __branch = __twin::Branch::<#ty>::open();
            #arms
            __branch.close()
        })
    }

    fn arms(&mut self, branch: &ExprIf, want: Want) -> TokenStream {
        let want = if branch.else_branch.is_some() { want } else { Want::Effect };
        let (condition, then) = (self.value(&branch.cond), self.block(&branch.then_branch, want));
        let otherwise = branch.else_branch.as_ref().map(|(keyword, otherwise)| {
            let rest = match &**otherwise {
                Expr::If(next) => self.arms(next, want),
                last => {
                    let value = self.expression(last, want);
                    at!(last => __branch.give(#value);)
                }
            };
            at!(keyword => __branch.otherwise(); #rest)
        });
        at!(branch.if_token => __branch.when(#condition); __branch.give(#then); #otherwise)
    }

    pub fn choice(&mut self, choice: &ExprMatch, want: Want) -> TokenStream {
        let (ty, subject) = (want.ty(), self.temporary());
        // A guard may assign to a part of the subject that no arm tests, and a later arm bind it.
        let (value, read) = if choice.arms.iter().any(|arm| may_have_effects(&arm.pat)) {
            (self.place(&choice.expr), at!(choice.expr => __twin::Val::get(&#subject)))
        } else {
            (self.value(&choice.expr), at!(choice.expr => __twin::Val::alias(&#subject)))
        };
        let arms = choice.arms.iter().zip(1..).map(|(arm, number)| {
            self.scoped(|this| {
                let (bindings, test) = this.test(&arm.pat, read.clone());
                let body = this.expression(&arm.body, want);
                // Rust has checked that the arms cover every value.
                if number == choice.arms.len() && !matches!(arm.pat, Pat::Guard(_)) {
                    return at!(arm => { #bindings __branch.give(#body); });
                }
                at!(arm => {
                    #bindings
                    __branch.when(#test);
                    __branch.give(#body);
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

    /// Translates `inside` with somewhere for `break` to go.
    fn target(
        &mut self,
        node: &dyn ToTokens,
        label: Option<&Label>,
        want: Want,
        inside: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let name = label.map_or_else(|| self.temporary(), |label| label.name.ident.clone());
        let end = end_of(&name);
        self.targets.push(Target { name, is_loop: false, want });
        let (ty, inside) = (want.ty(), self.scoped(inside));
        self.targets.pop();
        at!(node => {
            let #end = __twin::Exit::<#ty>::open();
            let __last = { #inside };
            #end.close(__last)
        })
    }

    pub fn labelled_block(&mut self, block: &ExprBlock, want: Want) -> TokenStream {
        match &block.label {
            Some(label) => {
                self.target(label, Some(label), want, |this| this.block(&block.block, want))
            }
            None => self.block(&block.block, want),
        }
    }

    /// A loop's body, with somewhere for `continue` to go, and the end of the loop `__loop`.
    fn turn(&mut self, body: &Block) -> TokenStream {
        let target = self.targets.last_mut().expect("a loop is open");
        target.is_loop = true;
        let next_turn = turn_of(&target.name);
        let (nothing, block) = (target.want.nothing(body), self.block(body, Want::Effect));
        at!(body =>
            let #next_turn = __twin::Exit::<()>::open();
            let __last = #block;
            #next_turn.close(__last);
            __loop.close();
            #nothing
        )
    }

    pub fn endless_loop(&mut self, repeat: &ExprLoop, want: Want) -> TokenStream {
        self.target(&repeat.loop_token, repeat.label.as_ref(), want, |this| {
            let turn = this.turn(&repeat.body);
            at!(repeat.loop_token => let __loop = __twin::Loop::open(); #turn)
        })
    }

    pub fn while_loop(&mut self, repeat: &ExprWhile) -> TokenStream {
        self.target(&repeat.while_token, repeat.label.as_ref(), Want::Effect, |this| {
            let (condition, turn) = (this.value(&repeat.cond), this.turn(&repeat.body));
            at!(repeat.cond => let __loop = __twin::Loop::open(); __loop.run_while(#condition); #turn)
        })
    }

    pub fn for_loop(&mut self, repeat: &ExprForLoop) -> TokenStream {
        let (sequence, items) = self.sequence(&repeat.expr);
        let turns = self.target(&repeat.for_token, repeat.label.as_ref(), Want::Effect, |this| {
            let item = this.temporary();
            let bindings = this.bind_items(&repeat.pat, &items, item.to_token_stream());
            let turn = this.turn(&repeat.body);
            at!(repeat.expr => let (__loop, #item) = __twin::Counted::open(__sequence); #bindings #turn)
        });
        at!(repeat.expr => { let __sequence = #sequence; #turns })
    }

    fn sequence(&mut self, expression: &Expr) -> (TokenStream, Items) {
        let single = match bare(expression) {
            Expr::Range(range) => {
                let bounds = range.start.iter().chain(&range.end).map(|bound| self.value(bound));
                let constructor = match range.end {
                    None => quote!(range_from),
                    Some(_) if is_inclusive(range) => quote!(range_inclusive),
                    Some(_) => quote!(range),
                };
                at!(range => __twin::Sequence::#constructor(#(#bounds),*))
            }
            Expr::MethodCall(call) if is_adaptor(call) => {
                let method = &call.method;
                match (method.to_string().as_str(), call.args.first()) {
                    ("iter" | "iter_mut", None) => {
                        let items = self.place(&call.receiver);
                        quote!(#items.#method())
                    }
                    ("into_iter", None) => return self.sequence(&call.receiver),
                    ("enumerate", None) => {
                        let (inner, items) = self.sequence(&call.receiver);
                        return (
                            quote!(#inner.#method()),
                            Items::Pairs(Box::new([Items::Single, items])),
                        );
                    }
                    ("zip", Some(other)) => {
                        let ((first, left), (second, right)) =
                            (self.sequence(&call.receiver), self.sequence(other));
                        return (
                            quote!(#first.#method(#second)),
                            Items::Pairs(Box::new([left, right])),
                        );
                    }
                    (_, argument) => {
                        let (inner, items) = self.sequence(&call.receiver);
                        let argument = argument.map(|argument| self.value(argument));
                        return (quote!(#inner.#method(#argument)), items);
                    }
                }
            }
            _ => self.items(expression),
        };
        (single, Items::Single)
    }

    fn items(&mut self, collection: &Expr) -> TokenStream {
        let value = self.value(collection);
        at!(collection => #value.into_items())
    }

    fn bind_items(&mut self, pattern: &Pat, items: &Items, item: TokenStream) -> TokenStream {
        match (items, pattern) {
            (Items::Single, _) | (_, Pat::Wild(_)) => self.bind(pattern, item),
            (Items::Pairs(sides), Pat::Tuple(pair)) if pair.elems.len() == 2 => {
                let first = self.bind_items(&pair.elems[0], &sides[0], quote!(#item.0));
                let second = self.bind_items(&pair.elems[1], &sides[1], quote!(#item.1));
                quote!(#first #second)
            }
            _ => self.bind(pattern, refuse(pattern, "in a kernel, take this pair apart: `(a, b)`")),
        }
    }

    /// The name of what a jump goes to, and what that is evaluated for.
    fn find_target(&self, label: Option<&Lifetime>) -> Option<(Ident, Want)> {
        let mut targets = self.targets.iter().rev();
        let target =
            targets.find(|it| label.map_or(it.is_loop, |label| is_same(&it.name, &label.ident)))?;
        Some((label.map_or(&target.name, |label| &label.ident).clone(), target.want))
    }

    fn jump(
        &mut self,
        keyword: &dyn ToTokens,
        exit: &dyn ToTokens,
        value: Option<(&Expr, Want)>,
        want: Want,
    ) -> TokenStream {
        let value = match value {
            Some((value, want)) => self.expression(value, want),
            None => Want::Effect.nothing(keyword),
        };
        let nothing = want.nothing(keyword);
        at!(keyword => { #exit.leave(#value); #nothing })
    }

    pub fn break_out(&mut self, jump: &ExprBreak, want: Want) -> TokenStream {
        let Some((target, wanted)) = self.find_target(jump.label.as_ref()) else {
            return refuse(jump, "there is no loop to break out of");
        };
        let value = jump.expr.as_deref().map(|value| (value, wanted));
        self.jump(&jump.break_token, &end_of(&target), value, want)
    }

    pub fn next_turn(&mut self, jump: &ExprContinue, want: Want) -> TokenStream {
        match self.find_target(jump.label.as_ref()) {
            Some((target, _)) => self.jump(&jump.continue_token, &turn_of(&target), None, want),
            None => refuse(jump, "there is no loop to continue"),
        }
    }

    pub fn return_early(&mut self, jump: &ExprReturn, want: Want) -> TokenStream {
        let value = jump.expr.as_deref().map(|value| (value, Want::Value));
        self.jump(&jump.return_token, &at!(jump => __return), value, want)
    }
}
