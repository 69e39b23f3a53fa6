//! The twins of the operators on complex numbers. The CPU runs the crate's own.

use std::marker::PhantomData;

use num_complex::Complex;
use wakeline_macros::device;

use crate::Float;
use crate::twin::{Val, dummy, operators};

pub(super) struct Formulas<T>(PhantomData<T>);

#[device]
#[allow(dead_code, reason = "only the twins of most are called")]
impl<T: Float> Formulas<T> {
    pub fn add(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        Complex { re: a.re + b.re, im: a.im + b.im }
    }

    fn sub(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        Complex { re: a.re - b.re, im: a.im - b.im }
    }

    pub fn mul(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re }
    }

    fn div(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        let scaled = Complex { re: a.re * b.re + a.im * b.im, im: a.im * b.re - a.re * b.im };
        Self::div_real(scaled, b.re * b.re + b.im * b.im)
    }

    fn add_real(z: Complex<T>, x: T) -> Complex<T> {
        Complex { re: z.re + x, ..z }
    }

    fn sub_real(z: Complex<T>, x: T) -> Complex<T> {
        Complex { re: z.re - x, ..z }
    }

    pub fn mul_real(z: Complex<T>, x: T) -> Complex<T> {
        Complex { re: z.re * x, im: z.im * x }
    }

    pub fn div_real(z: Complex<T>, x: T) -> Complex<T> {
        Complex { re: z.re / x, im: z.im / x }
    }

    fn real_add(x: T, z: Complex<T>) -> Complex<T> {
        Self::add_real(z, x)
    }

    fn real_sub(x: T, z: Complex<T>) -> Complex<T> {
        Complex { re: x - z.re, im: T::ZERO - z.im }
    }

    fn real_mul(x: T, z: Complex<T>) -> Complex<T> {
        Self::mul_real(z, x)
    }

    fn real_div(x: T, z: Complex<T>) -> Complex<T> {
        let mirrored = Self::div_real(Self::mul_real(z, x), z.re * z.re + z.im * z.im);
        Complex { im: T::ZERO - mirrored.im, ..mirrored }
    }

    fn neg(z: Complex<T>) -> Complex<T> {
        Complex { re: -z.re, im: -z.im }
    }
}

macro_rules! operators {
    ($($Trait:ident $name:ident)*) => {pastey::paste! {$(
        operators!(@with $Trait $name, Complex<T>, [<trace_ $name>]);
        operators!(@with $Trait $name, T, [<trace_ $name _real>]);
        operators!(@after $Trait $name, f32);
        operators!(@after $Trait $name, f64);
    )*}};
    (@with $Trait:ident $name:ident, $Right:ty, $formula:ident) => {pastey::paste! {
        impl<T: Float> operators::$Trait<$Right> for Complex<T> {
            type Output = Self;

            fn [<trace_ $name>](left: Val<Self>, right: Val<$Right>) -> Val<Self> {
                Formulas::$formula(left, right)
            }
        }

        impl<T: Float> operators::[<$Trait Assign>]<$Right> for Complex<T> {
            fn [<trace_ $name _assign>](left: Val<&mut Self>, right: Val<$Right>) -> Val<()> {
                Val::set(&*left, Formulas::$formula(left.read(), right));
                dummy()
            }
        }
    }};
    (@after $Trait:ident $name:ident, $Real:ty) => {pastey::paste! {
        impl operators::$Trait<Complex<$Real>> for $Real {
            type Output = Complex<$Real>;

            fn [<trace_ $name>](left: Val<Self>, right: Val<Complex<Self>>) -> Val<Complex<Self>> {
                Formulas::[<trace_real_ $name>](left, right)
            }
        }
    }};
}
operators!(Add add Sub sub Mul mul Div div);

impl<T: Float> operators::Neg for Complex<T> {
    type Output = Self;

    fn trace_neg(operand: Val<Self>) -> Val<Self> {
        Formulas::trace_neg(operand)
    }
}
