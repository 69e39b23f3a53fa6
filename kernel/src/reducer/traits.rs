//! The trait that every reducer implements.

use crate::data::Data;
use crate::twin::Val;

/// An associative operator with an identity. A tuple of reducers reduces a tuple of values.
///
/// ```
/// use wakeline::kernel::{Reducer, device};
///
/// /// Composes maps `x -> a * x + b`.
/// struct Compose;
///
/// #[device]
/// impl Reducer<(f64, f64)> for Compose {
///     fn identity() -> (f64, f64) {
///         (1.0, 0.0)
///     }
///
///     fn join(first: (f64, f64), then: (f64, f64)) -> (f64, f64) {
///         (then.0 * first.0, then.0 * first.1 + then.1)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` cannot reduce values of type `{T}`")]
pub trait Reducer<T>: 'static {
    /// Whether operands may change places, which allows a faster order.
    const COMMUTATIVE: bool = false;

    /// The result for an empty range. Joining it to a value changes nothing.
    fn identity() -> T;

    /// Combines `a` with `b`, which comes from higher indices.
    fn join(a: T, b: T) -> T;

    /// Whether `join` can wrap an integer. If so, `excess` must tell when it has.
    #[doc(hidden)]
    const CAN_OVERFLOW: bool = false;

    /// Takes two pairs of a value and its [excess](crate::checked), and returns the excess of the
    /// values' join.
    #[doc(hidden)]
    #[inline(always)]
    fn excess(a: (T, T), _: (T, T)) -> T {
        a.1
    }

    /// The twin of `excess`.
    #[doc(hidden)]
    fn trace_excess(a: Val<(T, T)>, _: Val<(T, T)>) -> Val<T>
    where
        T: Data,
    {
        a.field(|a| a.1)
    }

    /// The twin of `join`. `#[device]` on the `impl` block generates it.
    #[doc(hidden)]
    fn trace_join(a: Val<T>, b: Val<T>) -> Val<T>;

    /// The name by which a kernel's CPU code calls `join`.
    #[doc(hidden)]
    #[inline(always)]
    fn __device_join(a: T, b: T) -> T {
        Self::join(a, b)
    }

    /// `#[device]` generates this in every `impl` of a trait, so the trait must declare it.
    #[doc(hidden)]
    fn device_attribute_on_the_impl() {}
}
