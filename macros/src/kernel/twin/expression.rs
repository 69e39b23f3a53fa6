//! Translates expressions: values, places and operators.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Expr, ExprBinary, ExprPath, ExprRange, Ident, Lit, Member, UnOp};

use super::closure::Inference;
use super::translator::{Purpose, Translator, compile_error, operation, self_name};
use crate::kernel::classify::{is_literal, may_be_reference};
use crate::kernel::desugar::desugar;
use crate::kernel::syntax::{at, is_inclusive, is_same_name, peel_parens};

/// Each binary operator with its name. For arithmetic, that is the name of the trait in `std::ops`.
#[rustfmt::skip]
const OPERATORS: [(&str, &str); 18] = [
    ("+", "Add"), ("-", "Sub"), ("*", "Mul"), ("/", "Div"), ("%", "Rem"),
    ("&", "BitAnd"), ("|", "BitOr"), ("^", "BitXor"), ("<<", "Shl"), (">>", "Shr"),
    ("==", "Eq"), ("!=", "Ne"), ("<", "Lt"), ("<=", "Le"), (">", "Gt"), (">=", "Ge"),
    ("&&", "And"), ("||", "Or"),
];

impl Translator {
    pub fn value(&mut self, expression: &Expr) -> TokenStream {
        self.expression(expression, Purpose::Value)
    }

    /// Translates a value where Rust may coerce it, as from `&mut [T; N]` to `&[T]`.
    pub fn coerced(&mut self, expression: &Expr) -> TokenStream {
        let value = self.value(expression);
        if !may_be_reference(expression) {
            return value;
        }
        at!(expression => __twin::Val::coerce(#value, |__x| __x))
    }

    /// Translates an operator's operand, looking through any references.
    pub fn operand(&mut self, expression: &Expr) -> TokenStream {
        let is_untyped = matches!(peel_parens(expression), Expr::Path(path)
            if self.untyped.iter().any(|name| path.path.is_ident(name)));
        if is_untyped || !may_be_reference(expression) {
            return self.value(expression);
        }
        let place = self.place(expression);
        at!(expression => #place.read())
    }

    pub fn expression(&mut self, expression: &Expr, purpose: Purpose) -> TokenStream {
        let translated = match peel_parens(expression) {
            Expr::Block(block) => self.labelled_block(block, purpose),
            Expr::If(branch) => self.if_expression(branch, purpose),
            Expr::Match(choice) => self.match_expression(choice, purpose),
            Expr::Loop(repeat) => self.endless_loop(repeat, purpose),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => self.break_jump(jump, purpose),
            Expr::Continue(jump) => self.continue_jump(jump, purpose),
            Expr::Return(jump) => self.return_jump(jump, purpose),
            Expr::Macro(call) => return self.macro_call(&call.mac, purpose),
            other if purpose == Purpose::Value => return self.computation(other),
            other => {
                let (effect, dummy) = (self.computation(other), purpose.dummy(other));
                quote!({ let _ = #effect; #dummy })
            }
        };
        at!(expression => (#translated))
    }

    /// Translates an expression that is not control flow.
    fn computation(&mut self, expression: &Expr) -> TokenStream {
        if let Some(simpler) = desugar(expression, |path| self.variable(path).is_some()) {
            return self.computation(&simpler);
        }
        let constant = || at!(expression => __twin::constant(#expression));
        match expression {
            Expr::Lit(literal)
                if !matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)) =>
            {
                compile_error(literal, "a kernel has no text or bytes, only numbers and `bool`")
            }
            _ if is_literal(expression) => constant(),
            Expr::Const(_) => constant(),
            Expr::Path(path) if self.variable(path).is_none() => constant(),
            Expr::Cast(cast) if is_literal(&cast.expr) || self.is_named_constant(&cast.expr) => {
                constant()
            }
            Expr::Cast(cast) => {
                let (value, ty) = (self.value(&cast.expr), &cast.ty);
                at!(cast => __twin::Val::cast::<#ty>(#value))
            }
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                let function = if matches!(unary.op, UnOp::Neg(_)) { "neg" } else { "not" };
                operation(&unary.op, function, &[self.operand(&unary.expr)])
            }
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_) => {
                let place = self.place(expression);
                at!(expression => __twin::Val::get(&#place))
            }
            Expr::Reference(reference) => {
                let place = self.place(&reference.expr);
                match reference.mutability {
                    Some(_) => at!(reference => __twin::Val::borrow_mut(&#place)),
                    None => at!(reference => __twin::Val::borrow(&#place)),
                }
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assignment(assign),
            Expr::Tuple(tuple) if tuple.elems.is_empty() => constant(),
            Expr::Tuple(tuple) => {
                let items = tuple.elems.iter().map(|item| self.value(item));
                at!(tuple => __twin::Tuple::tuple((#(#items,)*)))
            }
            Expr::Array(array) => {
                let items = array.elems.iter().map(|item| self.value(item));
                at!(array => __twin::Val::array([#(#items),*]))
            }
            Expr::Repeat(repeat) => {
                let (item, len) = (self.value(&repeat.expr), &repeat.len);
                at!(repeat => __twin::Val::repeat(#item, |__x| [__x; #len]))
            }
            Expr::Range(range) => self.range(range),
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure(closure, Inference::FromCalls),
            Expr::Try(attempt) => {
                let value = self.value(&attempt.expr);
                self.has_return = true;
                at!(attempt.question_token => #value.or_return(&__return))
            }
            other => unsupported(other),
        }
    }

    /// The twin's name for the local variable that `path` names, if it names one.
    pub fn variable(&self, path: &ExprPath) -> Option<Ident> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        if name == "self" {
            Some(self_name())
        } else {
            self.locals.iter().any(|local| is_same_name(local, name)).then(|| name.clone())
        }
    }

    fn is_named_constant(&self, expression: &Expr) -> bool {
        matches!(peel_parens(expression), Expr::Path(path) if self.variable(path).is_none())
    }

    /// Translates an expression to a `Val` that refers to its place, and so can be read later or
    /// written.
    pub fn place(&mut self, expression: &Expr) -> TokenStream {
        match peel_parens(expression) {
            Expr::Path(path) => match self.variable(path) {
                Some(name) => at!(path => __twin::Val::alias(&#name)),
                None => self.value(expression),
            },
            Expr::Field(field) => {
                let (whole, member) = (self.place(&field.base), &field.member);
                match member {
                    Member::Named(name) => {
                        let name = name.unraw().to_string();
                        at!(member => #whole.named_field(|__x| __x.#member, #name))
                    }
                    Member::Unnamed(_) => at!(member => #whole.item(|__x| __x.#member, #member)),
                }
            }
            Expr::Index(access) => {
                let whole = self.place(&access.expr);
                let Expr::Range(range) = peel_parens(&access.index) else {
                    let index = self.value(&access.index);
                    return at!(access => #whole.index(#index));
                };
                let bounds = self.bounds(range);
                at!(access => #whole.slice(#bounds))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let reference = self.place(&unary.expr);
                at!(unary => __twin::Val::alias(&*#reference))
            }
            _ => self.value(expression),
        }
    }

    /// A range's start and end, each an `Option`, and whether it includes its end.
    pub fn bounds(&mut self, range: &ExprRange) -> TokenStream {
        let [from, to] = [&range.start, &range.end].map(|bound| match bound {
            Some(bound) => {
                let bound = self.value(bound);
                quote!(::core::option::Option::Some(#bound))
            }
            None => quote!(::core::option::Option::None),
        });
        let inclusive = is_inclusive(range);
        quote!(#from, #to, #inclusive)
    }

    fn binary(&mut self, binary: &ExprBinary) -> TokenStream {
        let ExprBinary { left, op, right, .. } = binary;
        let symbol = op.to_token_stream().to_string();
        let named = |symbol| OPERATORS.iter().find(|(it, _)| *it == symbol).map(|(_, name)| *name);
        match (named(&symbol[..]), symbol.strip_suffix('=').and_then(named)) {
            (Some(name @ ("And" | "Or")), _) => {
                let (left, right) = (self.value(left), self.value(right));
                operation(op, &name.to_lowercase(), &[left, quote!(|| #right)])
            }
            (Some(name), _) => {
                operation(op, &name.to_lowercase(), &[self.operand(left), self.operand(right)])
            }
            (None, Some(name)) => self.compound_assignment(binary, name),
            (None, None) => compile_error(op, "a kernel cannot use this operator"),
        }
    }
}

fn unsupported(expression: &Expr) -> TokenStream {
    let message = match expression {
        Expr::Unsafe(_) | Expr::RawAddr(_) => "a kernel cannot use `unsafe` or raw pointers",
        Expr::Async(_) | Expr::Await(_) => "a kernel cannot use `async`",
        _ => "a kernel cannot use this kind of expression",
    };
    compile_error(expression, message)
}
