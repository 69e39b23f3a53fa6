//! The GPU space, on Vulkan. A launch is planned, its shaders are compiled once, and its dispatches
//! are recorded into a batch that is submitted later.
//!
//! | Part | Job |
//! |---|---|
//! | `space`, `backend` | the type `Gpu`, and its side of the backend traits |
//! | `process`, `probe`, `hiding`, `limits` | open the device, and find out what it can do |
//! | `plan` | chooses a launch's shaders and sizes; uses no Vulkan |
//! | `specialisation`, `patch_shape`, `team_shape` | parts of that choice: what a shader assumes, and how threads share the indices |
//! | `skeleton`, `rewrite`, `spirv` | build a shader, adapt it to the device, and write it as SPIR-V; use no Vulkan |
//! | `sort` | plans a sort, and keeps its temporary memory |
//! | `shaders` | compiles and caches shaders |
//! | `dispatch`, `replay`, `transfer` | record a launch, a graph and a host copy |
//! | `simulation` | runs shaders in tests, to find races |
//! | `vulkan` | memory, command buffers and queues |
//! | `abi` | what the host and every shader agree on |
//! | `tuning` | the numbers chosen by measurement or judgement |
//!
//! # Device addresses
//!
//! Shaders reach views through device addresses in their push constants, and use no descriptors. A
//! launch is then one push and one dispatch, subviews need no alignment, and no limit on bindings
//! applies. The price is that Vulkan's synchronization validation cannot see a shader's accesses.
//! So the placing of barriers is tested against a comparison of all pairs of commands, a test
//! counts the barriers between real launches, and the suite also runs on hardware.
//!
//! # Driver faults
//!
//! Each of these workarounds has a test. To *hide* a value is to combine it with a zero that the
//! driver cannot see to be zero. Some are applied by `wakeline-kernel`, while it traces.
//!
//! | Driver | Fault | Workaround |
//! |---|---|---|
//! | lavapipe | ends a thread's loops after 65,535 iterations | the shader detects it, and the launch fails |
//! | lavapipe | ignores conditions nested more than 80 deep | `else if` chains are flattened; more than 64 levels are refused |
//! | lavapipe | folds `x * 0.0` and `x + 0.0` | the operands are hidden |
//! | lavapipe | does not fuse `fma` | it is computed in integers |
//! | lavapipe 22 | compares a widened negative `i32` with a constant wrongly | the value is hidden |
//! | lavapipe 26 | abandons the subgroups that wait at a subgroup barrier once another has ended | only memory is ordered, since a subgroup runs in step |
//! | lavapipe | uses a semaphore after the batch that waited on it has finished | semaphores are reused, never destroyed |
//! | NVIDIA 580 | multiplies wrongly by the lowest bit of a 64-bit integer | where such bits come from is hidden |
//! | NVIDIA 580 | computes clamped 64-bit unsigned sums and differences in 32 bits | an operand of each 64-bit unsigned comparison is hidden |

mod abi;
mod backend;
mod dispatch;
mod hiding;
#[cfg(test)]
mod injection_tests;
mod limits;
mod patch_shape;
mod plan;
mod probe;
mod process;
mod replay;
mod rewrite;
mod shaders;
mod shortcuts;
#[cfg(all(test, feature = "cpu"))]
mod simulation;
mod skeleton;
mod sort;
mod space;
mod specialisation;
mod spirv;
mod team_shape;
mod transfer;
mod tuning;
mod vulkan;

pub use process::wait_for_all;
pub use space::{Gpu, GpuFeature};
