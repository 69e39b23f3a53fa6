//! Compares an answer with the reference.

use crate::Value;
use crate::outcome::quantile;
use crate::source::{Data, Scalar};

/// How many elements are looked at to find the typical magnitude of an array.
const SAMPLED: usize = 255;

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
        let (least, epsilon) =
            if ty == Scalar::F32 { (2e-5, f32::EPSILON.into()) } else { (1e-10, f64::EPSILON) };
        self.relative
            .unwrap_or(f64::max(least, 8.0 * epsilon * (self.reordered_terms as f64).sqrt()))
    }

    /// By default it follows the data, so that tiny answers are checked as strictly as large ones,
    /// while an element that cancels to nearly zero may keep the rounding of its neighbours.
    fn absolute(&self, expected: &Data, at: usize, ty: Scalar) -> f64 {
        self.absolute.unwrap_or_else(|| {
            let elements = expected.bytes().chunks_exact(expected.element_size());
            let sample = elements.step_by(expected.count().div_ceil(SAMPLED) | 1);
            let magnitudes =
                sample.filter_map(|element| ty.load(&element[at..]).as_float()).map(f64::abs);
            let magnitudes: Vec<_> = magnitudes.filter(|magnitude| magnitude.is_normal()).collect();
            if magnitudes.is_empty() { 0.0 } else { self.relative(ty) * quantile(&magnitudes, 0.5) }
        })
    }

    /// Describes a number of `actual` that is wrong, if one is.
    pub fn difference(&self, name: &str, expected: &Data, actual: &[u8]) -> Option<String> {
        let size = expected.element_size();
        let differing = || {
            let pairs = expected.bytes().chunks_exact(size).zip(actual.chunks_exact(size));
            pairs.enumerate().filter(|(_, (expected, actual))| expected != actual)
        };
        let place = |index| {
            if expected.count() == 1 {
                format!("`{name}`")
            } else {
                format!("element {index} of `{name}`")
            }
        };
        if expected.fields().is_empty() {
            return differing()
                .next()
                .map(|(index, _)| format!("{} differs from the reference", place(index)));
        }
        expected.fields().iter().find_map(|&(at, ty)| {
            let (relative, absolute) = (
                self.relative(ty),
                if ty.is_real() { self.absolute(expected, at, ty) } else { 0.0 },
            );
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
