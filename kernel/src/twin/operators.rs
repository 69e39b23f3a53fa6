//! Operators. Each trait here is the twin of the trait with the same name in `std::ops`.
//! `#[device]` on an `impl` of the standard trait also implements this one.

use super::call::overflow;
use super::control::Branch;
pub use super::equality::{PartialEq, eq, ne};
use super::val::{Val, dummy};
use crate::arithmetic::{integer, number};
use crate::data::Scalar;
use crate::ir::{Binary, Value};

macro_rules! binary {
    ($(
        [$($U:ident)?] $Rhs:ident $op:ident:
        $Trait:ident $method:ident $function:ident, $Assign:ident $assign:ident;
    )*) => {$(
        #[diagnostic::on_unimplemented(
            message = "a kernel cannot apply this operator to `{Self}` and `{Rhs}`",
            note = "an operator of your own needs `#[device]` on its `impl` block"
        )]
        pub trait $Trait<Rhs = Self>: Sized {
            type Output;
            fn $method(left: Val<Self>, right: Val<Rhs>) -> Val<Self::Output>;
        }

        #[diagnostic::on_unimplemented(
            message = "a kernel cannot apply this operator to `{Self}` and `{Rhs}`",
            note = "an operator of your own needs `#[device]` on its `impl` block"
        )]
        pub trait $Assign<Rhs = Self>: Sized {
            fn $assign(left: Val<&mut Self>, right: Val<Rhs>) -> Val<()>;
        }

        pub fn $function<A: $Trait<B>, B>(left: Val<A>, right: Val<B>) -> Val<A::Output> {
            A::$method(left, right)
        }

        #[diagnostic::do_not_recommend]
        impl<T: Scalar $(, $U: Scalar)?> $Trait<$Rhs> for T {
            type Output = T;
            fn $method(left: Val<T>, right: Val<$Rhs>) -> Val<T> {
                Val::scalar(number::binary(Binary::$op, left.value(), right.value(), overflow()))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Scalar $(, $U: Scalar)?> $Assign<$Rhs> for T {
            fn $assign(left: Val<&mut T>, right: Val<$Rhs>) -> Val<()> {
                Val::set(&*left, $function::<T, $Rhs>(left.read(), right));
                dummy()
            }
        }
    )*};
}
binary! {
    [] T Add: Add trace_add add, AddAssign trace_add_assign;
    [] T Sub: Sub trace_sub sub, SubAssign trace_sub_assign;
    [] T Mul: Mul trace_mul mul, MulAssign trace_mul_assign;
    [] T Div: Div trace_div div, DivAssign trace_div_assign;
    [] T Rem: Rem trace_rem rem, RemAssign trace_rem_assign;
    [] T And: BitAnd trace_bitand bitand, BitAndAssign trace_bitand_assign;
    [] T Or: BitOr trace_bitor bitor, BitOrAssign trace_bitor_assign;
    [] T Xor: BitXor trace_bitxor bitxor, BitXorAssign trace_bitxor_assign;
    [U] U Shl: Shl trace_shl shl, ShlAssign trace_shl_assign;
    [U] U Shr: Shr trace_shr shr, ShrAssign trace_shr_assign;
}

macro_rules! unary {
    ($($Trait:ident $method:ident $function:ident: $scalar:expr;)*) => {$(
        #[diagnostic::on_unimplemented(
            message = "a kernel cannot apply this operator to `{Self}`",
            note = "an operator of your own needs `#[device]` on its `impl` block"
        )]
        pub trait $Trait: Sized {
            type Output;
            fn $method(operand: Val<Self>) -> Val<Self::Output>;
        }

        pub fn $function<A: $Trait>(operand: Val<A>) -> Val<A::Output> {
            A::$method(operand)
        }

        #[diagnostic::do_not_recommend]
        impl<T: Scalar> $Trait for T {
            type Output = T;
            fn $method(operand: Val<T>) -> Val<T> {
                Val::scalar($scalar(operand.value()))
            }
        }
    )*};
}
unary! {
    Neg trace_neg neg: |x: Value| if T::TYPE.is_float() { -x } else { integer::negate(x, overflow()) };
    Not trace_not not: |x: Value| !x;
}

macro_rules! comparisons {
    ($($function:ident $method:ident,)*) => {$(
        pub fn $function<T: Scalar>(left: Val<T>, right: Val<T>) -> Val<bool> {
            Val::scalar(left.value().$method(right.value()))
        }
    )*};
}
comparisons!(lt lt, le le, gt gt, ge ge,);

/// Whether `item` is in the range with these bounds.
pub fn contains<T: Scalar>(
    from: Option<Val<T>>,
    to: Option<Val<T>>,
    inclusive: bool,
    item: Val<T>,
) -> Val<bool> {
    let (item, unbounded) = (item.value(), Value::bool(true));
    let below = if inclusive { Value::le } else { Value::lt };
    let from_start = from.map_or(unbounded, |from| item.ge(from.value()));
    Val::scalar(from_start & to.map_or(unbounded, |to| below(item, to.value())))
}

/// `left && right`.
pub fn and(left: Val<bool>, right: impl FnOnce() -> Val<bool>) -> Val<bool> {
    let mut branch = Branch::open();
    branch.set_result(left.read());
    branch.when(left);
    branch.set_result(right());
    branch.close()
}

/// `left || right`.
pub fn or(left: Val<bool>, right: impl FnOnce() -> Val<bool>) -> Val<bool> {
    not(and(not(left), || not(right())))
}
