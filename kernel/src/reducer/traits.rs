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

    /// Whether `join` wraps integers, and `excess` tells when.
    #[doc(hidden)]
    const CAN_OVERFLOW: bool = false;

    /// Takes two pairs of a value and its excess, and gives the excess of the values' join.
    #[doc(hidden)]
    #[inline(always)]
    fn excess(a: (T, T), _: (T, T)) -> T {
        a.1
    }

    #[doc(hidden)]
    fn trace_excess(a: Val<(T, T)>, _: Val<(T, T)>) -> Val<T>
    where
        T: Data,
    {
        a.field(|a| a.1)
    }

    /// `#[device]` on the `impl` block writes this.
    #[doc(hidden)]
    fn trace_join(a: Val<T>, b: Val<T>) -> Val<T>;

    #[doc(hidden)]
    #[inline(always)]
    fn __device_join(a: T, b: T) -> T {
        Self::join(a, b)
    }

    /// `#[device]` writes this into the `impl` block of every trait.
    #[doc(hidden)]
    fn device_attribute_on_the_impl() {}
}
