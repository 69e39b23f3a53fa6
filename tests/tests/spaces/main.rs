//! The execution spaces. Most tests are written once and run on both.

mod kernels;
mod support;

mod bad_input;
mod events;
mod faults;
mod instances;
mod large_values;
mod launches;
mod reductions;
mod scans;
mod scans_in_place;
mod timers;
mod views;
mod waits;

mod borrowing;
mod cpu_only;
mod gpu_only;

mod pipelines;
