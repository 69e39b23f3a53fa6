//! The optimiser, which runs on a traced shader before a driver compiles it.
//!
//! A driver optimises too, but it does not know what Wakeline knows: that the indices of a launch are
//! independent, which values an index can have, and that a loop may run on for a little after a fault.
//! No pass changes a result, reorders float arithmetic, or removes a check that could fail.
//!
//! | File | Job |
//! |---|---|
//! | `simplify` | removes the checks that ranges prove, computes in 32 bits where that is exact, and computes each value once |
//! | `dead_code` | removes what nothing uses |
//! | `jam` | runs several indices of a thread in step, so that they share loops and loads |
//! | `hoisting` | checks a loop's first and last index in place of each |
//! | `unroll` | unrolls loops that load, so that the loads overlap |
//! | `wide_loads` | joins loads of neighbouring scalars |
//! | `division` | divides 64-bit integers in 32 bits when they turn out to fit |
//! | `linear`, `facts` | integers as sums; what is known of them at a point of the code |
//! | `counted_loop`, `dependence` | recognise a loop with a counter; find what depends on an index |
//! | `cost` | estimates the size of the compiled code |
//! | `scoped` | a map that forgets what was added in a block |

mod cost;
mod counted_loop;
mod dead_code;
mod dependence;
mod division;
mod facts;
mod hoisting;
mod jam;
mod linear;
mod scoped;
mod simplify;
#[cfg(test)]
mod testing;
mod unroll;
mod wide_loads;

pub use dependence::Sharing;

use foldhash::{HashMap as Map, HashSet as Set};

use crate::ir::{self, Block, Variable};
use crate::tuning::{
    MAX_NESTING_DEPTH, MAX_OPTIMISED_STATEMENTS, MAX_SIMPLIFICATIONS, MAX_VERSIONED_STATEMENTS,
};

/// What the passes must know of the code around a block.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// The variables that later code reads. It uses none of the block's values.
    pub read_later: Vec<Variable>,
    /// The counters of the [loops](ir::for_indices) whose iterations are different indices of the launch.
    /// No variable or array passes a value from one iteration to the next.
    pub index_loops: Vec<Variable>,
}

/// The optimised form of a block of the shader being built. No check may come before the block.
pub fn optimise(block: Block, surroundings: &Surroundings) -> Block {
    let is_too_large =
        ir::size(&block) > MAX_OPTIMISED_STATEMENTS || ir::depth(&block) > MAX_NESTING_DEPTH;
    if ir::is_rejected() || is_too_large {
        return block;
    }
    let kept = [&surroundings.read_later[..], &[ir::FAULT]].concat();
    let mut ranges = simplify::VariableRanges::default();
    let mut simplified = |block: Block| {
        dead_code::with_assumptions(simplify::simplified(&block, &kept, &mut ranges), &kept)
    };
    ir::without_counting(|| {
        // A round learns the variables' ranges, and which of them no longer change. The next uses that.
        let mut block = simplified(block);
        for _ in 1..MAX_SIMPLIFICATIONS {
            let before = ir::size(&block);
            if !ir::any(&block, &|it| matches!(it, ir::Statement::Loop(_))) {
                break;
            }
            block = simplified(block);
            if ir::size(&block) >= before {
                break;
            }
        }
        if !surroundings.index_loops.is_empty() {
            block = simplified(jam::jammed(block, &surroundings.index_loops));
        }
        let mut cold = Vec::new();
        block = hoisting::hoisted(block, &mut cold, &mut { MAX_VERSIONED_STATEMENTS });
        if !cold.is_empty() {
            block = simplified(block);
            block = simplified(block);
        }
        let (unrolled, has_changed) = unroll::unrolled(block, &cold);
        block = if has_changed { simplified(unrolled) } else { unrolled };
        division::with_fast_paths(dead_code::without_assumptions(wide_loads::joined(block), &kept))
    })
}
