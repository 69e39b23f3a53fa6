//! The methods of complex numbers that kernels can call.

use num_complex::Complex;
use wakeline_macros::device;

use super::operators::Formulas;
use crate::{Data, Float};

/// Each method is the one of `Complex` with the same name.
#[device]
#[expect(missing_docs, reason = "the crate `num-complex` has them")]
pub trait ComplexMethods<T: Float>: Data {
    fn new(re: T, im: T) -> Self;
    fn i() -> Self;
    fn cis(phase: T) -> Self;
    fn from_polar(radius: T, phase: T) -> Self;
    fn to_polar(self) -> (T, T);
    fn conj(self) -> Self;
    fn norm_sqr(self) -> T;
    fn norm(self) -> T;
    fn l1_norm(self) -> T;
    fn arg(self) -> T;
    fn scale(self, factor: T) -> Self;
    fn unscale(self, divisor: T) -> Self;
    fn inv(self) -> Self;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn sqrt(self) -> Self;
    fn powf(self, exponent: T) -> Self;
    fn is_nan(self) -> bool;
    fn is_finite(self) -> bool;
}

#[device]
impl<T: Float> ComplexMethods<T> for Complex<T> {
    fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    fn i() -> Self {
        Self::new(T::ZERO, T::ONE)
    }

    fn cis(phase: T) -> Self {
        let (im, re) = phase.sin_cos();
        Self { re, im }
    }

    fn from_polar(radius: T, phase: T) -> Self {
        Self::cis(phase).scale(radius)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    fn norm_sqr(self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn l1_norm(self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn scale(self, factor: T) -> Self {
        Formulas::mul_real(self, factor)
    }

    fn unscale(self, divisor: T) -> Self {
        Formulas::div_real(self, divisor)
    }

    fn inv(self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    fn exp(self) -> Self {
        // The special cases of C's `cexp`, where the plain formula would multiply its way to NaN.
        let radius = self.re.exp();
        if self.im == T::ZERO && !self.re.is_finite() {
            Self::new(radius, self.im)
        } else if self.re.is_infinite() && !self.im.is_finite() {
            Self::new(radius, if radius == T::ZERO { radius } else { T::NAN })
        } else {
            Self::from_polar(radius, self.im)
        }
    }

    fn ln(self) -> Self {
        Self::new(self.norm().ln(), self.arg())
    }

    fn sqrt(self) -> Self {
        // On an axis the root is exact, which the polar form would spoil.
        let two = T::ONE + T::ONE;
        if self.im == T::ZERO {
            let root = self.re.abs().sqrt();
            let is_real = self.re.is_sign_positive();
            if is_real {
                Self::new(root, self.im)
            } else {
                Self::new(T::ZERO, root.copysign(self.im))
            }
        } else if self.re == T::ZERO {
            let root = (self.im.abs() / two).sqrt();
            Self::new(root, root.copysign(self.im))
        } else {
            Self::from_polar(self.norm().sqrt(), self.arg() / two)
        }
    }

    fn powf(self, exponent: T) -> Self {
        if exponent == T::ZERO {
            return Self::new(T::ONE, T::ZERO);
        }
        Self::from_polar(self.norm().powf(exponent), self.arg() * exponent)
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }
}
