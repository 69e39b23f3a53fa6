//! The shaders that run kernels. A *skeleton* is the loop, reduction or scan around the kernels'
//! traced bodies.
//!
//! A [`ShaderSpec`] holds everything that a shader's code depends on. All else reaches the shader
//! as [words](super::abi): first the skeleton's own, then the length, and then the kernels'.
//!
//! | File | Job |
//! |---|---|
//! | `spec`, `signature` | what a shader depends on |
//! | `build` | builds the shader for a specification; has the simple skeletons |
//! | `patches`, `reduce`, `scan`, `single_pass_scan` | the other skeletons |
//! | `sort` | the shaders of a sort, which run no kernel |
//! | `source` | runs the kernels at a position |
//! | `indices`, `segments` | find a position's index, and an index's segment |
//! | `span`, `chunks` | move elements in the accesses that are fastest |
//! | `inputs`, `faults` | read the words, and report a fault |
//! | `bins`, `subgroup`, `totals_tree`, `values` | parts that skeletons use |
//!
//! `usize` has 64 bits, but GPUs do 32-bit arithmetic several times faster. So if every size of a
//! launch is below 2^31, the launch is *narrow*: offsets are computed in 32 bits, and so are the
//! checks of indices whose bounds are known.

mod bins;
mod build;
mod chunks;
mod faults;
mod indices;
mod inputs;
mod patches;
mod reduce;
mod scan;
mod segments;
mod signature;
mod single_pass_scan;
mod sort;
mod source;
mod span;
mod spec;
mod subgroup;
mod totals_tree;
mod values;

pub(super) use scan::scan_shared_bytes;
pub(super) use signature::Signature;
pub(super) use sort::{COLUMNS, DIGITS, Payload, Pieces, SortStep, Tiling};
pub(super) use spec::{PatchShape, ScanShape, ShaderSpec, SinglePassScan, Skeleton};
pub(super) use totals_tree::totals_tree_words;
pub(super) use values::partial_bytes;
