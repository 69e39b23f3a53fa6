//! The execution spaces. Most tests are written once and run on both.

mod kernels;
mod support;

mod launches;
mod reductions;
mod scans;
mod views;
