//! Random kernels for the CPU's batches, which `build.rs` writes.

// They are nonsense on purpose.
#![allow(warnings, clippy::all)]

use wakeline::prelude::*;

use crate::Word;

/// A kernel as a plain function.
pub type Plain =
    fn(usize, &mut [u32; 3], &mut [u32], &[u32], &[u8], &[f32], usize, i32, f32) -> u64;

/// The views that a kernel takes.
#[expect(missing_docs)]
pub struct Views {
    pub own: View<[u32; 3], Cpu>,
    pub rows: View<u32, Cpu, 2>,
    pub x: View<u32, Cpu>,
    pub bytes: View<u8, Cpu>,
    pub reals: View<f32, Cpu>,
}

/// Launches a kernel on the indices, and gives the wrapping sum of its results.
pub type Launch =
    fn(&Cpu, std::ops::Range<usize>, &Views, (usize, i32, f32)) -> wakeline::Result<u64>;

/// What is done with each program.
pub trait Visitor {
    /// `source` starts with the seed.
    fn visit(&mut self, source: &str, plain: Plain, launch: Launch);
}

macro_rules! visit {
    ($visitor:ident, $module:ident, $source:literal) => {
        $visitor.visit(
            concat!(stringify!($module), ":\n", $source),
            $module::run::call,
            |exec, indices, Views { own, rows, x, bytes, reals }, (n, s, t)| {
                let kernel = $module::run(own, rows, x, bytes, reals, n, s, t);
                exec.parallel_reduce("", indices, std::num::Wrapping(Sum), kernel)
            },
        )
    };
}

#[device]
fn mix(digest: u64, word: u64) -> u64 {
    (digest ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

include!(concat!(env!("OUT_DIR"), "/lanes.rs"));
