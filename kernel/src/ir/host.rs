//! Tracing for the CPU, which compiles a kernel's IR to run many indices in the lanes of its vectors.
//!
//! That code must give the bits that the native function gives, and it leaves faults to that function.
//! So a check is one operation that ends the run, and a float function is one operation that calls
//! the CPU's own.

use wakeline_core::Result;

use super::builder::{build, define, with_builder};
use super::{HostOperation, Operation, Shader, Type, Value};

/// The float methods whose twins give the CPU's bits in a few operations. Any other is called.
const INLINED: &str = "abs ceil clamp copysign div_euclid floor fract is_finite is_infinite is_nan \
    is_normal is_sign_negative is_sign_positive is_subnormal midpoint mul_add next_down next_up \
    partial_cmp powi recip rem_euclid round round_ties_even signum sqrt to_bits to_degrees \
    to_radians total_cmp trunc";

/// Like [`build`], for the CPU.
///
/// # Errors
///
/// As for [`build`].
pub fn build_for_host(body: impl FnOnce()) -> Result<Shader> {
    build([1; 3], || {
        with_builder(|builder| builder.is_for_host = true);
        body();
    })
}

/// Whether the shader is being built by [`build_for_host`].
pub(crate) fn is_for_host() -> bool {
    with_builder(|builder| builder.is_for_host)
}

/// Records [`HostOperation::Commit`].
pub fn commit() {
    on_host(HostOperation::Commit, Type::Bool, &[Value::bool(true)]);
}

pub(super) fn on_host(operation: HostOperation, ty: Type, operands: &[Value]) -> Value {
    define(ty, Operation::Host(operation, [operands[0], operands[operands.len() - 1]]))
}

/// The results of the method `name`, if it is one that the host computes in place of its twin. The
/// first operand is the receiver.
pub(crate) fn host_method(name: &'static str, operands: &[Value]) -> Option<Vec<Value>> {
    let ty = operands[0].ty;
    if !ty.is_float() || !is_for_host() || INLINED.split(' ').any(|it| it == name) {
        return None;
    }
    let call = |result| HostOperation::Call { name, result };
    let operations = match name {
        "min" | "lesser" => vec![HostOperation::Min],
        "max" | "greater" => vec![HostOperation::Max],
        "sin_cos" => vec![call(0), call(1)],
        _ => vec![call(0)],
    };
    Some(operations.into_iter().map(|operation| on_host(operation, ty, operands)).collect())
}
