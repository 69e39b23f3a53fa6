//! Bridges to other tools.

#[cfg(all(feature = "kokkos-tools", unix))]
pub(crate) mod kokkos;
#[cfg(feature = "tracing")]
pub mod tracing;
