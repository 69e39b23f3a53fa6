//! Runs shaders in software, for tests of what no driver reports: a missing barrier, and a barrier or
//! a shuffle that only some threads reach. It can play a device with any size of subgroup.
//!
//! | File | Job |
//! |---|---|
//! | `machine`, `integers` | run one workgroup, and one operation |
//! | `memory` | holds the words, and finds races |
//! | `launch` | plans a launch on the CPU's views, and runs its dispatches |
//! | `tests` | standard and random team kernels |
//! | `floats`, `float_tests` | one thread that computes with floats, and the code that only real GPUs get |

mod float_tests;
mod floats;
mod integers;
mod launch;
mod machine;
mod memory;
#[path = "../../../../tests/tests/teams/operands.rs"]
mod operands;
mod tests;

/// What is wrong with a shader.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Flaw {
    /// Two threads touch one word with no barrier between, and the order matters.
    Race,
    /// Only some of the threads that must reach a statement together do so.
    Divergence,
    OutOfBounds,
    EndlessLoop,
    /// The memory or the fault is not what the CPU gives.
    WrongResult,
}
