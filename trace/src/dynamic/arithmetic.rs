//! Arithmetic on dynamic values, for guards such as `if end - start <= 50`.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::FieldValue;

impl FieldValue {
    /// Whole numbers stay exact. Anything else, and a result that is no whole number, is computed in `f64`.
    #[track_caller]
    fn combine(
        &self,
        other: &Self,
        exact: fn(i128, i128) -> Option<i128>,
        rounded: fn(f64, f64) -> f64,
    ) -> Self {
        match self.as_int().zip(other.as_int()).and_then(|(one, other)| exact(one, other)) {
            Some(whole) => Self::Int(whole),
            None => Self::Float(rounded(self.operand(), other.operand())),
        }
    }

    /// A value that is plainly no number, such as `null`, gives NaN, for which no comparison holds. One that may
    /// stand for a number, such as "1.5s", must not let a claim of absence pass in that way.
    #[track_caller]
    fn operand(&self) -> f64 {
        let Some(number) = self.as_float() else {
            assert!(!self.has_digit(), "cannot compute with {self:?}, which is no number");
            return f64::NAN;
        };
        number
    }
}

impl From<&Self> for FieldValue {
    fn from(value: &Self) -> Self {
        value.clone()
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $exact:expr;)+) => {$(
        impl<T: Into<FieldValue>> $operator<T> for &FieldValue {
            type Output = FieldValue;

            #[track_caller]
            fn $method(self, other: T) -> FieldValue {
                self.combine(&other.into(), $exact, f64::$method)
            }
        }

        impl<T: Into<FieldValue>> $operator<T> for FieldValue {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: T) -> Self {
                $operator::$method(&self, other)
            }
        }
    )+};
}

operators! {
    Add add i128::checked_add;
    Sub sub i128::checked_sub;
    Mul mul i128::checked_mul;
    // 7 and 7.0 are one value here, so a quotient keeps its fraction.
    Div div |one, other| (one.checked_rem(other)? == 0).then(|| one / other);
    Rem rem i128::checked_rem;
}

impl Neg for FieldValue {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self * -1
    }
}
