//! Bridges between Wakeline's events and other tools: Kokkos tool libraries, `tracing` and `log`.

#[cfg(all(feature = "kokkos-tools", unix))]
pub(crate) mod kokkos;
#[cfg(feature = "tracing")]
pub mod tracing;
mod tuning;
