//! Compares the contents of an argument with the reference, within a tolerance.
//!
//! The default absolute tolerance is relative to the data, because a fixed one such as 1e-6 would
//! accept any answer whose elements are tiny. It follows the median magnitude of the array, so an
//! element that cancels to nearly zero may still carry the rounding error of its neighbours.

use crate::Value;
use crate::limits::{F32_TOLERANCE, F64_TOLERANCE, MAGNITUDE_SAMPLES, REDUCTION_TOLERANCE_FACTOR};
use crate::source::{Data, Scalar};
use crate::statistics::quantile;

/// A real number `x` is right if `|x - expected| <= absolute + relative * |expected|`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tolerance {
    pub relative: Option<f64>,
    pub absolute: Option<f64>,
    /// How many terms a reduction may add in another order.
    pub reordered_terms: usize,
}

impl Tolerance {
    fn relative(&self, ty: Scalar) -> f64 {
        let (least, epsilon) = match ty {
            Scalar::F32 => (F32_TOLERANCE, f32::EPSILON.into()),
            _ => (F64_TOLERANCE, f64::EPSILON),
        };
        let reordering =
            REDUCTION_TOLERANCE_FACTOR * epsilon * (self.reordered_terms as f64).sqrt();
        self.relative.unwrap_or(least.max(reordering))
    }

    /// The absolute tolerance for the field at offset `at` of each element.
    fn absolute(&self, expected: &Data, at: usize, ty: Scalar) -> f64 {
        self.absolute.unwrap_or_else(|| {
            let elements = expected.bytes().chunks_exact(expected.element_size());
            let sample = elements.step_by(expected.count().div_ceil(MAGNITUDE_SAMPLES) | 1);
            let magnitudes =
                sample.filter_map(|element| ty.load(&element[at..]).as_float()).map(f64::abs);
            let magnitudes: Vec<_> = magnitudes.filter(|magnitude| magnitude.is_normal()).collect();
            if magnitudes.is_empty() { 0.0 } else { self.relative(ty) * quantile(&magnitudes, 0.5) }
        })
    }

    /// Describes the first wrong number in `actual`, or returns `None` if all are right.
    pub fn difference(&self, name: &str, expected: &Data, actual: &[u8]) -> Option<String> {
        let size = expected.element_size();
        let differing = || {
            let pairs = expected.bytes().chunks_exact(size).zip(actual.chunks_exact(size));
            pairs.enumerate().filter(|(_, (expected, actual))| expected != actual)
        };
        let place = |index| match expected.count() {
            1 => format!("`{name}`"),
            _ => format!("element {index} of `{name}`"),
        };
        if expected.fields().is_empty() {
            let (index, _) = differing().next()?;
            return Some(format!("{} differs from the reference", place(index)));
        }
        expected.fields().iter().find_map(|&(at, ty)| {
            let relative = self.relative(ty);
            let absolute = if ty.is_real() { self.absolute(expected, at, ty) } else { 0.0 };
            let agree = |expected: &Value, actual: &Value| match (expected, actual) {
                (Value::Float(expected), Value::Float(actual)) if expected.is_finite() => {
                    (actual - expected).abs() <= absolute + relative * expected.abs()
                }
                (Value::Float(expected), Value::Float(actual)) if expected.is_nan() => {
                    actual.is_nan()
                }
                _ => expected == actual,
            };
            differing().find_map(|(index, (expected, actual))| {
                let (expected, actual) = (ty.load(&expected[at..]), ty.load(&actual[at..]));
                (!agree(&expected, &actual)).then(|| {
                    format!("{} is {actual}, but the reference has {expected}", place(index))
                })
            })
        })
    }
}
