//! Tracing for the CPU, which compiles a kernel's IR to run many indices in the lanes of its vectors.
//!
//! That code must give the bits that the native function gives, and it leaves faults to that function.
//! So a check is one operation that ends the run, and nothing has to be safe after a failed one.

use wakeline_core::Result;

use super::builder::{build, define, with_builder};
use super::{HostOperation, Operation, Shader, Type, Value};

/// The most indices that the CPU runs at once. The row that a kernel may write is a copy there, whose
/// elements are this many apart, with the other lanes' between them.
pub const HOST_LANES: usize = 64;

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
    on_host(HostOperation::Commit, Value::bool(true));
}

pub(super) fn on_host(operation: HostOperation, operand: Value) {
    define(Type::Bool, Operation::Host(operation, operand));
}
