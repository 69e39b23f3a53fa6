//! A small numeric library, as a user would write one.

use std::ops::{Add, AddAssign, Mul, Neg};

use wakeline::prelude::*;

/// A complex number, whose fields no other crate can see.
#[device]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Complex<T> {
    re: T,
    im: T,
}

#[device]
impl<T: Float> Complex<T> {
    /// The square root of minus one.
    pub const I: Self = Self { re: T::ZERO, im: T::ONE };

    /// `re + im i`.
    pub fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    /// The real and the imaginary part.
    pub fn parts(self) -> [T; 2] {
        [self.re, self.im]
    }

    /// The modulus. It shares its name with a method of the floats.
    pub fn abs(&self) -> T {
        (self.re * self.re + self.im * self.im).sqrt()
    }

    /// Reflects this in the real axis.
    pub fn conjugate(&mut self) {
        self.im = -self.im;
    }
}

#[device]
impl<T: Float> Add for Complex<T> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

#[device]
impl<T: Float> AddAssign for Complex<T> {
    fn add_assign(&mut self, other: Self) {
        self.re += other.re;
        self.im += other.im;
    }
}

#[device]
impl<T: Float> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, Self { re, im }: Self) -> Self::Output {
        Self::new(self.re * re - self.im * im, self.re * im + self.im * re)
    }
}

#[device]
impl Mul<Complex<f64>> for f64 {
    type Output = Complex<f64>;

    fn mul(self, z: Complex<f64>) -> Complex<f64> {
        Complex::new(self * z.re, self * z.im)
    }
}

#[device]
impl<T: Float> Neg for Complex<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { re: -self.re, im: -self.im }
    }
}

/// How many steps, up to `LIMIT`, the orbit of `c` stays within the Mandelbrot set's bound.
#[device]
pub fn escape_time<T: Float, const LIMIT: u32>(c: Complex<T>) -> u32 {
    let mut z = Complex::default();
    for step in 0..LIMIT {
        z = next(z, c);
        if z.abs() > 2.cast() {
            return step;
        }
    }
    LIMIT
}

#[device]
fn next<T: Float>(z: Complex<T>, c: Complex<T>) -> Complex<T> {
    z * z + c
}
