//! Arithmetic on [`Value`]s, with constant folding.

use std::ops;

use super::builder::define;
use super::{Binary, Comparison, Operation, Source, Type, Unary, Value, float16};

/// A [`Value`], or a Rust number that becomes a constant of the type that an operation needs.
pub trait Operand {
    /// This operand as a value of type `ty`. It panics if the operand cannot have that type.
    fn typed(self, ty: Type) -> Value;
}

impl Operand for Value {
    #[track_caller]
    fn typed(self, ty: Type) -> Value {
        assert_eq!(self.ty, ty, "operands differ in type");
        self
    }
}

impl Operand for f64 {
    #[track_caller]
    fn typed(self, ty: Type) -> Value {
        match ty {
            Type::F16 => Value::constant(ty, half::f16::from_f32(self as f32).to_bits().into()),
            Type::F32 => Value::constant(ty, (self as f32).to_bits().into()),
            Type::F64 => Value::constant(ty, self.to_bits()),
            _ => panic!("{self} is no {ty:?}"),
        }
    }
}

macro_rules! integer_operands {
    ($($integer:ty)*) => {$(
        impl Operand for $integer {
            fn typed(self, ty: Type) -> Value {
                if ty.is_float() { (self as f64).typed(ty) } else { Value::constant(ty, self as u64) }
            }
        }
    )*};
}
integer_operands!(i32 u32 i64 u64 usize i128);

/// Declares methods whose second operand takes the type of the first.
macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident($a:ident, $b:ident) = $body:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(self, other: impl Operand) -> Self {
            let ($a, $b) = (self, other.typed(self.ty));
            $body
        }
    )*};
}

impl Value {
    /// The constant with these low bits.
    pub const fn constant(ty: Type, bits: u64) -> Self {
        let used = if matches!(ty, Type::Bool) { 1 } else { ty.bits() };
        Self { ty, source: Source::Constant(bits & (u64::MAX >> (64 - used))) }
    }

    /// A `U32` constant.
    pub const fn u32(number: u32) -> Self {
        Self::constant(Type::U32, number as u64)
    }

    /// A `U64` constant.
    pub const fn u64(number: u64) -> Self {
        Self::constant(Type::U64, number)
    }

    /// A `Bool` constant.
    pub const fn bool(truth: bool) -> Self {
        Self::constant(Type::Bool, truth as u64)
    }

    /// The type of this value.
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// `number` as a value of the same type as this one.
    pub fn like(self, number: impl Operand) -> Self {
        number.typed(self.ty)
    }

    /// The bits of a constant.
    pub fn known_bits(self) -> Option<u64> {
        match self.source {
            Source::Constant(bits) => Some(bits),
            Source::Computed(_) => None,
        }
    }

    /// The number that an integer or boolean constant stands for.
    pub fn known(self) -> Option<i128> {
        let bits = self.known_bits()?;
        let unused = 64 - self.ty.bits();
        match self.ty {
            ty if ty.is_float() => None,
            ty if ty.is_signed() => Some(((bits << unused) as i64 >> unused).into()),
            _ => Some(bits.into()),
        }
    }

    /// Applies a unary operation.
    pub fn unary(self, op: Unary) -> Self {
        match (op, self.known()) {
            (Unary::Not, Some(number)) => self.like(!number),
            (Unary::Negate, Some(number)) => self.like(-number),
            _ if self.ty == Type::F16 => float16::unary(op, self),
            _ => define(self.ty, Operation::Unary(op, self)),
        }
    }

    /// Applies a binary operation. Both operands must have the same type, except that a shift's
    /// count may be any integer.
    #[track_caller]
    pub fn binary(self, op: Binary, other: Self) -> Self {
        let other = match op {
            Binary::Shl | Binary::Shr => other.convert(Type::U32),
            _ => other.typed(self.ty),
        };
        if self.ty == Type::F16 {
            return float16::narrow(float16::widen(self).binary(op, float16::widen(other)));
        }
        self.folded(op, other).unwrap_or_else(|| {
            if matches!(op, Binary::Div | Binary::Rem) && self.fits_u32() && other.fits_u32() {
                return self
                    .convert(Type::U32)
                    .binary(op, other.convert(Type::U32))
                    .convert(self.ty);
            }
            let result =
                define(self.ty, Operation::Binary(op, self, other)).with_bounds_of(op, self, other);
            match result.may_expose_a_wide_bit(op, self, other) {
                true => result.opaque().with_bounds_of_any(&[result]),
                false => result,
            }
        })
    }

    /// Whether a driver could find that this value, which is `a op b`, is one bit of a 64-bit integer or
    /// leads to one. NVIDIA's turns a product with such a bit into a test, and gets the test wrong.
    fn may_expose_a_wide_bit(self, op: Binary, a: Self, b: Self) -> bool {
        let (number, constant) =
            if op == Binary::And && a.known().is_some() { (b, a) } else { (a, b) };
        let Some(constant) = constant.known().map(i128::unsigned_abs) else { return false };
        let is_wide = number.ty.size() == 8 && !number.fits_u32();
        let is_bit =
            self.is_zero_or_one() || matches!((op, constant), (Binary::And, 1) | (Binary::Rem, 2));
        // A loop's counter comes from no such integer, and should fold once the loop is unrolled.
        match op {
            _ if self.ty == Type::Bool => false,
            Binary::And | Binary::Rem if is_wide => constant <= 1 << 32,
            Binary::And | Binary::Rem | Binary::Shr | Binary::Div => {
                is_bit && !number.is_small_counter()
            }
            _ => false,
        }
    }

    /// The result, if it is known without a new statement. Only integers and booleans are folded,
    /// so that constant indices and divisors need no checks at run time.
    fn folded(self, op: Binary, other: Self) -> Option<Self> {
        use Binary::*;
        let is_bool = self.ty == Type::Bool;
        Some(match (op, self.known(), other.known()) {
            (_, Some(a), Some(b)) => self.like(match op {
                Add => a + b,
                Sub => a - b,
                Mul => a.wrapping_mul(b),
                Div => a.checked_div(b)?,
                Rem => a.checked_rem(b)?,
                And => a & b,
                Or => a | b,
                Xor => a ^ b,
                Shl => a << (b & 63),
                Shr => a >> (b & 63),
                Function(_) => return None,
            }),
            (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => self,
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) => other,
            (Mul | And, Some(0), _) | (Mul | And, _, Some(0)) | (Rem, _, Some(1)) => self.like(0),
            (And, _, Some(1)) | (Or, Some(1), _) if is_bool => self,
            (And, Some(1), _) | (Or, _, Some(1)) if is_bool => other,
            _ => return None,
        })
    }

    #[track_caller]
    pub(crate) fn compare(self, how: Comparison, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(a), Some(b)) => Self::bool(match how {
                Comparison::Equal => a == b,
                Comparison::Less => a < b,
                Comparison::LessOrEqual => a <= b,
            }),
            _ if let Some(holds) = self.compare_bounds(how, other) => Self::bool(holds),
            _ if self.ty == Type::Bool || self.fits_u32() && other.fits_u32() => {
                self.convert(Type::U32).compare(how, other.convert(Type::U32))
            }
            _ if self.ty == Type::F16 => float16::widen(self).compare(how, float16::widen(other)),
            // NVIDIA's driver recognises a clamped `U64` sum or difference, as in
            // `if a > b { a - b } else { 0 }`, and then wrongly computes it in 32 bits. So it must not see
            // what is compared.
            _ if self.ty == Type::U64 => {
                let is_first = self.known().is_none();
                let (a, b) = if is_first { (self.opaque(), other) } else { (self, other.opaque()) };
                define(Type::Bool, Operation::Compare(how, a, b))
            }
            _ => define(Type::Bool, Operation::Compare(how, self, other)),
        }
    }

    comparisons! {
        /// `self == other`.
        equals(a, b) = a.compare(Comparison::Equal, b);
        /// `self != other`, which is true for NaN, as in Rust.
        differs(a, b) = !a.equals(b);
        /// `self < other`.
        lt(a, b) = a.compare(Comparison::Less, b);
        /// `self <= other`.
        le(a, b) = a.compare(Comparison::LessOrEqual, b);
        /// `self > other`.
        gt(a, b) = b.lt(a);
        /// `self >= other`.
        ge(a, b) = b.le(a);
        /// The smaller of two numbers, neither of which may be NaN.
        min(a, b) = a.lt(b).select(a, b);
        /// The greater of two numbers, neither of which may be NaN.
        max(a, b) = a.gt(b).select(a, b);
    }

    /// `then` where this condition holds, else `otherwise`. There is no branch.
    #[track_caller]
    pub fn select(self, then: Self, otherwise: impl Operand) -> Self {
        let (condition, otherwise) = (self.typed(Type::Bool), otherwise.typed(then.ty));
        match condition.known() {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => define(then.ty, Operation::Select { condition, then, otherwise })
                .with_bounds_of_any(&[then, otherwise]),
        }
    }

    /// Rust's `as`, but undefined for a float that the integer type cannot hold. A number
    /// converts to `Bool` as "not zero".
    pub fn convert(self, ty: Type) -> Self {
        match self.known() {
            _ if self.ty == ty => self,
            _ if ty == Type::Bool => self.differs(0),
            _ if self.ty == Type::Bool => self.select(1.typed(ty), 0),
            Some(number) if !ty.is_float() || number.abs() < 1 << 24 => number.typed(ty),
            _ if self.ty == Type::F16 => float16::widen(self).convert(ty),
            _ if ty == Type::F16 => float16::narrow(self.convert(Type::F32)),
            // A subword integer converts only to and from the word that holds it.
            _ if self.ty.is_subword() => {
                define(self.ty.in_words(), Operation::Convert(self)).convert(ty)
            }
            _ if ty.is_subword() => define(ty, Operation::Convert(self.convert(ty.in_words()))),
            _ if (self.ty, ty) == (Type::U32, Type::U64) && self.original().ty == ty => {
                self.original().copy().converted_from(self)
            }
            _ if matches!((self.ty, ty), (Type::U32, Type::U64) | (Type::U64, Type::U32)) => {
                define(ty, Operation::Convert(self)).converted_from(self)
            }
            // Mesa 22 compares a widened negative `i32` with a constant wrongly, so the widening is
            // hidden from it.
            _ if self.ty == Type::I32 && matches!(ty, Type::I64 | Type::U64) => {
                define(ty, Operation::Convert(self)).opaque()
            }
            _ => define(ty, Operation::Convert(self)),
        }
    }

    /// The same bits as a number of another type of the same size.
    #[track_caller]
    pub fn bitcast(self, ty: Type) -> Self {
        assert!(self.ty.size() == ty.size() && ![self.ty, ty].contains(&Type::Bool));
        match self.source {
            _ if self.ty == ty => self,
            Source::Constant(bits) => Self::constant(ty, bits),
            Source::Computed(_) => define(ty, Operation::Bitcast(self)),
        }
    }

    /// The bits that this scalar has in memory, as an unsigned integer of the same size.
    pub fn to_bits(self) -> Self {
        let bits = self.ty.unsigned();
        if self.ty == Type::Bool { self.convert(bits) } else { self.bitcast(bits) }
    }

    /// The scalar of type `ty` that is in the low bits of this unsigned integer.
    pub fn low_bits_as(self, ty: Type) -> Self {
        let bits = self.convert(ty.unsigned());
        if ty == Type::Bool { bits.convert(ty) } else { bits.bitcast(ty) }
    }

    /// The same number as a new result, which costs nothing.
    pub(crate) fn copy(self) -> Self {
        define(self.ty, Operation::copy(self)).with_bounds_of_any(&[self])
    }

    /// The same number, in a form that the driver's optimiser cannot see through.
    pub fn opaque(self) -> Self {
        define(self.ty, Operation::Opaque(self))
    }

    /// The device's multiply-add, which need not be fused.
    pub fn native_mul_add(self, factor: Self, term: Self) -> Self {
        define(self.ty, Operation::FusedMultiplyAdd([self, self.like(factor), self.like(term)]))
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident $op:ident,)*) => {$(
        impl<R: Operand> ops::$Trait<R> for Value {
            type Output = Self;
            #[track_caller]
            fn $method(self, other: R) -> Self {
                self.binary(Binary::$op, other.typed(self.ty))
            }
        }
    )*};
}
operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
}

macro_rules! shifts {
    ($($Trait:ident $method:ident,)*) => {$(
        impl ops::$Trait for Value {
            type Output = Self;
            fn $method(self, count: Self) -> Self {
                self.binary(Binary::$Trait, count)
            }
        }

        impl ops::$Trait<u32> for Value {
            type Output = Self;
            fn $method(self, count: u32) -> Self {
                self.binary(Binary::$Trait, Self::u32(count))
            }
        }
    )*};
}
shifts!(Shl shl, Shr shr,);

impl ops::Not for Value {
    type Output = Self;
    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}

impl ops::Neg for Value {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary(Unary::Negate)
    }
}
