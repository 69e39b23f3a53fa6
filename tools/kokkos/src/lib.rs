//! A Kokkos Tools library that writes the events of a C++ program to a Wakeline trace.
//!
//! ```text
//! KOKKOS_TOOLS_LIBS=libwakeline_kokkos.so WAKELINE_TRACE=run.jsonl ./solver
//! ```
//!
//! `callbacks` is the C interface, and `translate` turns Kokkos's conventions into Wakeline's.

mod callbacks;
mod translate;
