//! A complex number as a value, an element and an operand of [`Sum`] and [`Product`].

use std::mem::offset_of;

use num_complex::Complex;
use wakeline_macros::device;

use crate::ir::Type;
use crate::twin::{ComparedField, Val, equal_fields, operators};
use crate::{Data, Element, ElementLayout, Float, Product, Reducer, Sum};

use super::operators::Formulas;

// SAFETY: `SCALARS`, `to_bits` and `from_bits` each cover both parts, in order.
unsafe impl<T: Data> Data for Complex<T> {
    const SCALARS: usize = 2 * T::SCALARS;

    #[inline]
    fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
        [self.re, self.im].to_bits(sink);
    }

    #[inline]
    fn from_bits(next: &mut impl FnMut(Type) -> u64) -> Self {
        Self { re: T::from_bits(next), im: T::from_bits(next) }
    }
}

// SAFETY: it is a `repr(C)` struct of these two fields, and each may be zero.
unsafe impl<T: Element> Element for Complex<T> {
    const LAYOUT: &'static ElementLayout = &ElementLayout::Struct(
        size_of::<Self>(),
        &[(offset_of!(Self, re), T::LAYOUT), (offset_of!(Self, im), T::LAYOUT)],
    );
}

impl<T: Float> operators::PartialEq for Complex<T> {
    fn trace_eq(left: Val<&Self>, right: Val<&Self>) -> Val<bool> {
        equal_fields(left, right, &[&[ComparedField::of::<T>(); 2]])
    }
}

#[device]
impl<T: Float> Reducer<Complex<T>> for Sum {
    const COMMUTATIVE: bool = true;

    fn identity() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ZERO }
    }

    fn join(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        Formulas::add(a, b)
    }
}

#[device]
impl<T: Float> Reducer<Complex<T>> for Product {
    const COMMUTATIVE: bool = true;

    fn identity() -> Complex<T> {
        Complex { re: T::ONE, im: T::ZERO }
    }

    fn join(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        Formulas::mul(a, b)
    }
}
