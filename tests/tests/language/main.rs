//! The kernel language gives Rust's meaning on both spaces. The oracle is the function itself,
//! called as plain Rust.

#![cfg(feature = "spaces")]

#[macro_use]
mod oracle;

mod accuracy;
mod bounds;
mod closures;
mod complex;
mod control;
mod data;
mod elements;
mod enums;
mod fast_math;
mod faults;
mod floats;
mod generated;
mod integers;
mod items;
mod iterators;
mod namesakes;
mod optimised;
mod options;
mod overflow;
mod parameters;
mod random;
mod reducers;
mod resolution;
mod std_functions;
mod stencils;
mod subword;
mod view_structs;
