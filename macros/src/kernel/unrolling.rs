//! Unrolls the short `for` loops over constant ranges in the CPU's optimised code.
//!
//! LLVM unrolls only a small body. It judges the size before it has folded the tables, matches and
//! bounds checks that depend on the counter, which are most of a lattice's or a stencil's loop.
//!
//! The body becomes a closure, so that the source is not repeated and a mistake in it gives one
//! error. Constant conditions then choose how many calls of it come ahead of the loop.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, Item, Local, Pat, Path, parse_quote};

use super::syntax::{is_inclusive, last_name, peel_parens};

/// The most turns that are unrolled. It covers the 27 neighbours of a cell.
const MAX_TURNS: i128 = 27;

/// The same with the turns of the loops inside, since compile time grows with their product.
const MAX_NESTED_TURNS: i128 = 128;

pub fn unroll_loops(krate: &Path, body: &mut Block) {
    let mut contents = Contents::default();
    contents.visit_block(body);
    // A closure cannot capture a variable that has no value yet.
    if !contents.has_bare_let {
        Unroller { krate }.visit_block_mut(body);
    }
}

struct Unroller<'a> {
    krate: &'a Path,
}

impl VisitMut for Unroller<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let counts = match expression {
            Expr::Const(_) => return,
            Expr::Repeat(repeat) => return self.visit_expr_mut(&mut repeat.expr),
            Expr::ForLoop(repeat) if can_be_a_closure(repeat) => {
                Option::zip(turns(repeat), nested_turns(repeat))
            }
            _ => None,
        };
        visit_mut::visit_expr_mut(self, expression);
        let (Some((turns, nested)), Expr::ForLoop(repeat)) = (counts, &*expression) else { return };
        let (krate, ExprForLoop { pat, expr, body, .. }) = (self.krate, repeat);
        let runs = [
            (16, quote!(sixteen)),
            (8, quote!(eight)),
            (4, quote!(four)),
            (2, quote!(two)),
            (1, quote!(one)),
        ];
        let runs = runs.map(|(bit, run): (i128, _)| {
            quote! {
                #[allow(unused, trivial_numeric_casts, clippy::all, clippy::pedantic, clippy::nursery)]
                if const {
                    !::core::cfg!(debug_assertions)
                        && #turns <= #MAX_TURNS
                        && #nested <= #MAX_NESTED_TURNS
                        && #turns & #bit != 0
                } {
                    __turns.#run();
                }
            }
        });
        *expression = parse_quote!({
            let mut __turns = #krate::__private::Unrolled::new(#expr, #[inline(always)] |#pat| #body);
            #(#runs)*
            __turns.finish();
        });
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

/// Whether the loop names its counter, and has no jump and no loop of unknown length.
fn can_be_a_closure(repeat: &ExprForLoop) -> bool {
    fn is_plain(tokens: TokenStream) -> bool {
        tokens.into_iter().all(|token| match token {
            TokenTree::Group(inner) => is_plain(inner.stream()),
            TokenTree::Ident(word) => {
                !["break", "continue", "return", "loop", "while"].iter().any(|it| word == it)
            }
            TokenTree::Punct(mark) => mark.as_char() != '?',
            TokenTree::Literal(_) => true,
        })
    }
    matches!(*repeat.pat, Pat::Ident(_))
        && repeat.attrs.is_empty()
        && repeat.label.is_none()
        && is_plain(repeat.body.to_token_stream())
}

/// A constant expression for the length of the loop's range, if each end is a literal or a constant.
/// Arithmetic is left out, since it could overflow in a branch that never runs.
fn turns(repeat: &ExprForLoop) -> Option<TokenStream> {
    fn is_constant(end: &Expr) -> bool {
        match peel_parens(end) {
            Expr::Lit(_) => true,
            Expr::Unary(negated) => matches!(*negated.expr, Expr::Lit(_)),
            Expr::Path(it) => last_name(&it.path).to_string().starts_with(char::is_uppercase),
            _ => false,
        }
    }
    let Expr::Range(range) = peel_parens(&repeat.expr) else { return None };
    let (start, end) = (range.start.as_ref()?, range.end.as_ref()?);
    let last = i128::from(is_inclusive(range));
    (is_constant(start) && is_constant(end))
        .then(|| quote!(((#end) as i128 - (#start) as i128 + #last)))
}

/// The same with the turns of the loops inside, if all of them have constant ranges.
fn nested_turns(repeat: &ExprForLoop) -> Option<TokenStream> {
    let mut contents = Contents::default();
    contents.visit_block(&repeat.body);
    // An inner range may name a constant that is declared in the body, and is unknown outside it.
    if contents.has_item && !contents.outermost_loops.is_empty() {
        return None;
    }
    let inner: Vec<_> =
        contents.outermost_loops.into_iter().map(nested_turns).collect::<Option<_>>()?;
    let own = turns(repeat)?;
    Some(quote!(#own.saturating_mul(1_i128 #(.saturating_add(#inner))*)))
}

#[derive(Default)]
struct Contents<'a> {
    has_bare_let: bool,
    has_item: bool,
    outermost_loops: Vec<&'a ExprForLoop>,
    depth: usize,
}

impl<'a> Visit<'a> for Contents<'a> {
    fn visit_local(&mut self, local: &'a Local) {
        self.has_bare_let |= local.init.is_none();
        visit::visit_local(self, local);
    }

    fn visit_expr_for_loop(&mut self, repeat: &'a ExprForLoop) {
        self.outermost_loops.extend((self.depth == 0).then_some(repeat));
        self.depth += 1;
        visit::visit_expr_for_loop(self, repeat);
        self.depth -= 1;
    }

    fn visit_item(&mut self, _: &'a Item) {
        self.has_item = true;
    }
}
