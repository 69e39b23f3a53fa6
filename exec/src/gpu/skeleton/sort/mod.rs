//! The shaders of a radix sort. `gpu::sort` plans their dispatches.
//!
//! A *digit* is one byte of a key. A *round* orders the keys by one digit and keeps the order of
//! keys whose digits are equal, so rounds from the lowest digit to the highest sort them. A *tile*
//! is the keys that one workgroup moves, and a *group* is a run of neighbouring tiles.
//!
//! A round is three dispatches: `Count`, `Offsets` and `Scatter`. It reads the keys twice, but no
//! workgroup ever waits for another, which Vulkan would not promise to run.
//!
//! | File | Job |
//! |---|---|
//! | `spec` | what the shaders depend on |
//! | `count`, `scatter`, `gather` | the shaders |
//! | `round` | the tables of a round, and whether it runs |
//! | `rank` | orders one tile by one digit |
//! | `tile` | loads and stores a tile |
//! | `squad` | the threads that rank together, with subgroup operations or without |

mod count;
mod gather;
mod rank;
mod round;
mod scatter;
mod spec;
mod squad;
mod tile;

pub(in crate::gpu) use gather::Pieces;
pub(in crate::gpu) use spec::{COLUMNS, DIGITS, Payload, SortStep, Tiling};

use wakeline_kernel::ir::{self, Type, Value};

use self::round::Round;
use super::inputs::Inputs;

pub(super) fn build(step: SortStep, inputs: &mut Inputs, threads: u32) {
    let mut in_round = |tiling: Tiling, body: &dyn Fn(&Round, Value)| {
        let round = Round::new(inputs, tiling.key);
        ir::if_then(round.is_needed, || body(&round, inputs.workgroup().convert(Type::U32)));
    };
    match step {
        SortStep::Count(tiling) => {
            in_round(tiling, &|round, group| count::count(round, tiling, group))
        }
        SortStep::Offsets => count::offsets(inputs, threads),
        SortStep::Scatter(tiling, payload) => {
            in_round(tiling, &|round, tile| scatter::scatter(round, tiling, payload, tile));
        }
        SortStep::OneTile(tiling, payload) => scatter::sort_one_tile(inputs, tiling, payload),
        SortStep::Copy { bytes, is_gather } => {
            gather::copy(inputs, Pieces::new(bytes, threads), is_gather)
        }
    }
}
