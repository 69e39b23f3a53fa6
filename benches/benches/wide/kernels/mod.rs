//! The kernels, written as their definitions read and not tuned. Beside each group's file lies one
//! with the same loops in C++. To add a kernel, add an `entry` to the one and a `CASE` to the other.
//!
//! An entry's sizes are for a quick check, for the CPU and for the GPU.

// A counter that indexes several slices is how the definitions are written.
#![allow(clippy::needless_range_loop)]

mod algebra;
mod functions;
mod held_back;
mod particles;
mod reductions;
mod stencils;
mod streams;
mod sweeps;

use wakeline::prelude::*;

use crate::job::Group;

pub fn groups<E: ExecutionSpace>() -> Vec<Group<E>> {
    vec![
        streams::group(),
        stencils::group(),
        algebra::group(),
        functions::group(),
        particles::group(),
        reductions::group(),
        sweeps::group(),
        held_back::group(),
    ]
}
