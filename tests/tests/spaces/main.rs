//! The execution spaces. Most tests are written once and run on both.

mod kernels;
mod support;

mod atomics;
mod bad_input;
mod colours;
mod events;
mod faults;
mod instances;
mod large_launches;
mod large_values;
mod launches;
mod layouts;
mod reductions;
mod scans;
mod scans_in_place;
mod segments;
mod sorts;
mod timers;
mod views;
mod waits;

mod borrowing;
mod cpu_only;
mod gpu_only;
mod pipeline_cache;

mod pipelines;
