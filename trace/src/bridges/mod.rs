//! Bridges between Wakeline's events and other tools: Kokkos tool libraries, `tracing` and `log`.

#[cfg(feature = "dynamic")]
pub(crate) mod debug_string;
#[cfg(all(feature = "kokkos-tools", unix))]
pub(crate) mod kokkos;
#[cfg(feature = "tracing")]
pub mod tracing;
mod tuning;
