//! Values, places and operators.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, ExprBinary, ExprPath, ExprRange, Ident, Lit, RangeLimits, UnOp};

use super::{Translator, Want, refuse, self_name};
use crate::kernel::is_same;

/// Sees through parentheses, and the invisible ones of `macro_rules!`.
pub fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expression,
    }
}

pub fn is_inclusive(range: &ExprRange) -> bool {
    matches!(range.limits, RangeLimits::Closed(_))
}

/// A literal under any signs. Its type can come from a cast around it, and `-128` is not `-(128)`.
fn is_literal(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        other => matches!(other, Expr::Lit(_)),
    }
}

/// Whether it is plain to see that evaluating this changes nothing.
pub fn is_pure(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Binary(binary) => is_pure(&binary.left) && is_pure(&binary.right),
        Expr::Index(access) => is_pure(&access.expr) && is_pure(&access.index),
        Expr::Cast(cast) => is_pure(&cast.expr),
        Expr::Field(field) => is_pure(&field.base),
        Expr::Unary(unary) => is_pure(&unary.expr),
        other => matches!(other, Expr::Lit(_) | Expr::Path(_)),
    }
}

/// Fields, elements, calls and branches give data, which is never a reference.
pub fn may_be_reference(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        other => matches!(other, Expr::Path(_) | Expr::Reference(_) | Expr::Block(_)),
    }
}

impl Translator {
    pub fn value(&mut self, expression: &Expr) -> TokenStream {
        self.expression(expression, Want::Value)
    }

    /// A value in a place where Rust coerces, as from `&mut [T; N]` to `&[T]`.
    pub fn coerced(&mut self, expression: &Expr) -> TokenStream {
        let value = self.value(expression);
        if !may_be_reference(expression) {
            return value;
        }
        at!(expression => __twin::Val::coerce(#value, |__x| __x))
    }

    /// A value, or what a reference to one leads to.
    pub fn operand(&mut self, expression: &Expr) -> TokenStream {
        if !may_be_reference(expression) {
            return self.value(expression);
        }
        let place = self.place(expression);
        at!(expression => #place.read())
    }

    pub fn expression(&mut self, expression: &Expr, want: Want) -> TokenStream {
        let translated = match bare(expression) {
            Expr::Block(block) => self.labelled_block(block, want),
            Expr::If(branch) => self.branch(branch, want),
            Expr::Match(choice) => self.choice(choice, want),
            Expr::Loop(repeat) => self.endless_loop(repeat, want),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => self.break_out(jump, want),
            Expr::Continue(jump) => self.next_turn(jump, want),
            Expr::Return(jump) => self.return_early(jump, want),
            Expr::Macro(call) => return self.macro_call(&call.mac, want),
            other if want == Want::Value => return self.computation(other),
            other => {
                let (effect, nothing) = (self.computation(other), want.nothing(other));
                quote!({ let _ = #effect; #nothing })
            }
        };
        at!(expression => (#translated))
    }

    fn computation(&mut self, expression: &Expr) -> TokenStream {
        let constant = || at!(expression => __twin::constant(#expression));
        match expression {
            Expr::Lit(literal)
                if !matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)) =>
            {
                refuse(literal, "a kernel has no text or bytes, only numbers and `bool`")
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
                at!(tuple => __twin::operators::Tuple::tuple((#(#items,)*)))
            }
            Expr::Array(array) => {
                let items = array.elems.iter().map(|item| self.value(item));
                at!(array => __twin::Val::array([#(#items),*]))
            }
            Expr::Repeat(repeat) => {
                let (item, len) = (self.value(&repeat.expr), &repeat.len);
                at!(repeat => __twin::Val::repeat(#item, |__x| [__x; #len]))
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            other => unsupported(other),
        }
    }

    pub fn variable(&self, path: &ExprPath) -> Option<Ident> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        if name == "self" {
            Some(self_name())
        } else {
            self.locals.iter().any(|local| is_same(local, name)).then(|| name.clone())
        }
    }

    fn is_named_constant(&self, expression: &Expr) -> bool {
        matches!(bare(expression), Expr::Path(path) if self.variable(path).is_none())
    }

    /// A handle through which the expression can be read later, or written.
    pub fn place(&mut self, expression: &Expr) -> TokenStream {
        match bare(expression) {
            Expr::Path(path) => match self.variable(path) {
                Some(name) => at!(path => __twin::Val::alias(&#name)),
                None => self.value(expression),
            },
            Expr::Field(field) => {
                let (whole, member) = (self.place(&field.base), &field.member);
                at!(member => #whole.field(|__x| __x.#member))
            }
            Expr::Index(access) => {
                let whole = self.place(&access.expr);
                let Expr::Range(range) = bare(&access.index) else {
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
        let (name, assigns) = match op {
            BinOp::Add(_) => ("Add", false),
            BinOp::Sub(_) => ("Sub", false),
            BinOp::Mul(_) => ("Mul", false),
            BinOp::Div(_) => ("Div", false),
            BinOp::Rem(_) => ("Rem", false),
            BinOp::BitAnd(_) => ("BitAnd", false),
            BinOp::BitOr(_) => ("BitOr", false),
            BinOp::BitXor(_) => ("BitXor", false),
            BinOp::Shl(_) => ("Shl", false),
            BinOp::Shr(_) => ("Shr", false),
            BinOp::Eq(_) => ("Eq", false),
            BinOp::Ne(_) => ("Ne", false),
            BinOp::Lt(_) => ("Lt", false),
            BinOp::Le(_) => ("Le", false),
            BinOp::Gt(_) => ("Gt", false),
            BinOp::Ge(_) => ("Ge", false),
            BinOp::AddAssign(_) => ("Add", true),
            BinOp::SubAssign(_) => ("Sub", true),
            BinOp::MulAssign(_) => ("Mul", true),
            BinOp::DivAssign(_) => ("Div", true),
            BinOp::RemAssign(_) => ("Rem", true),
            BinOp::BitAndAssign(_) => ("BitAnd", true),
            BinOp::BitOrAssign(_) => ("BitOr", true),
            BinOp::BitXorAssign(_) => ("BitXor", true),
            BinOp::ShlAssign(_) => ("Shl", true),
            BinOp::ShrAssign(_) => ("Shr", true),
            BinOp::And(_) | BinOp::Or(_) => {
                let function = if matches!(op, BinOp::And(_)) { "and" } else { "or" };
                let (left, right) = (self.value(left), self.value(right));
                return operation(op, function, &[left, quote!(|| #right)]);
            }
            _ => return refuse(op, "a kernel cannot use this operator"),
        };
        if assigns {
            return self.compound_assignment(binary, name);
        }
        operation(op, &name.to_lowercase(), &[self.operand(left), self.operand(right)])
    }
}

pub fn operation(node: &dyn ToTokens, function: &str, operands: &[TokenStream]) -> TokenStream {
    let function = Ident::new(function, syn::spanned::Spanned::span(&node));
    at!(node => __twin::operators::#function(#(#operands),*))
}

fn unsupported(expression: &Expr) -> TokenStream {
    let message = match expression {
        Expr::Closure(_) => "a kernel cannot use closures: write a loop or a `#[device]` function",
        Expr::Unsafe(_) | Expr::RawAddr(_) => "a kernel cannot use `unsafe` or raw pointers",
        Expr::Async(_) | Expr::Await(_) => "a kernel cannot use `async`",
        Expr::Try(_) => "a kernel cannot use `?`: it has no `Option` or `Result`",
        Expr::Let(_) => "a kernel cannot use `let` in a condition: use `match` or `matches!`",
        Expr::Range(_) => {
            "in a kernel, a range goes in a `for` loop, in `x[..]` or before `.contains`"
        }
        _ => "a kernel cannot use this kind of expression",
    };
    refuse(expression, message)
}
