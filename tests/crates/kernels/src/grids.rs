//! Random kernels of rank 2 that loop over grids and a slice, which `build.rs` writes.

// They are nonsense on purpose.
#![allow(warnings, clippy::all)]

use wakeline::prelude::*;

use crate::indices::mix;

/// What a program is launched with.
pub struct Arguments<E: ExecutionSpace> {
    /// It has an element for each index.
    pub out: View<u32, E, 2>,
    /// Two grids.
    pub grids: [View<u32, E, 2>; 2],
    /// A slice.
    pub x: View<u32, E>,
    /// The length of some loops, and of a row of the slice.
    pub n: usize,
    /// An offset.
    pub d: i32,
}

/// One program.
pub trait Program {
    /// Its text.
    const SOURCE: &'static str;

    /// Launches it over all of `out`.
    fn launch<E: ExecutionSpace>(exec: &E, arguments: &Arguments<E>) -> wakeline::Result<()>;
}

/// What is done with each program.
pub trait Visitor {
    /// Visits `P`.
    fn visit<P: Program>(&mut self);
}

macro_rules! visit {
    ($visitor:ident, $module:ident, $source:literal) => {{
        struct This;
        impl Program for This {
            const SOURCE: &'static str = $source;

            fn launch<E: ExecutionSpace>(exec: &E, it: &Arguments<E>) -> wakeline::Result<()> {
                let ([rows, columns], [a, b]) = (it.out.extents(), &it.grids);
                exec.parallel_for(
                    "",
                    [0..rows, 0..columns],
                    $module::run(&it.out, a, b, &it.x, it.n, it.d),
                )
            }
        }
        $visitor.visit::<This>();
    }};
}

include!(concat!(env!("OUT_DIR"), "/grids.rs"));
