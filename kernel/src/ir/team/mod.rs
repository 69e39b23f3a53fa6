//! Runs a kernel on a *team* of GPU threads, which are called its *lanes*.
//!
//! A team kernel has two kinds of code. A *phase* is a loop whose indices the lanes share out. All
//! other code is *uniform*: every lane runs it and gets the same values, so all lanes take the same
//! branches and meet at the same barriers. Three rules keep it uniform:
//!
//! - Only the *leader*, lane 0, touches device memory that the kernel writes. It passes what it
//!   reads to the other lanes.
//! - A value leaves a phase only through memory or a join, from which all lanes get the same bits.
//! - A lane's own fault never ends a uniform loop. The lanes first agree that one of them has one.
//!
//! Each phase lists the memory that it accesses. Once the kernel is traced, one pass puts a barrier
//! between the accesses that conflict. If a subgroup holds several teams, a second pass makes them
//! reach each barrier and shuffle together.
//!
//! | File | Job |
//! |---|---|
//! | `shape` | how teams are made of a workgroup's threads |
//! | `survey` | what a first trace reveals, from which a launch chooses the shape |
//! | `context`, `run` | the team that is being traced, and the start and end of that |
//! | `phase` | the three kinds of phase |
//! | `work`, `hoisting` | the code for one index, and its bounds checks |
//! | `sweep`, `blocks` | which lane takes which index |
//! | `scratch` | scratch arrays, in shared memory or in registers |
//! | `collective`, `uniform` | joins across the lanes; the three rules above |
//! | `barriers`, `predication` | the two passes |
//! | `sinking` | moves barriers after loads |

mod barriers;
mod blocks;
mod collective;
mod context;
mod hoisting;
mod phase;
mod predication;
mod run;
mod scratch;
mod shape;
mod sinking;
mod survey;
mod sweep;
mod uniform;
mod work;

pub use barriers::Resource;
pub(crate) use collective::Operator;
pub(crate) use context::{can_unroll, note_own_write};
pub(crate) use hoisting::is_hoisted;
pub(crate) use phase::{each, reduce, scan};
pub use run::run;
pub(crate) use run::survey;
pub(crate) use scratch::ScratchArray;
pub use shape::TeamShape;
pub use survey::Survey;
pub(crate) use sweep::Indices;
pub(crate) use uniform::{must_stop, read_once};
pub use uniform::{read_by_all, write_once};
