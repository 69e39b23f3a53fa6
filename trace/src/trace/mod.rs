//! x

mod base;
mod entries;
pub(crate) mod evidence;
#[cfg(feature = "files")]
mod for_files;
mod iter;
mod parts;
mod print;
mod runs;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
pub(crate) mod saved;
mod selection;

pub(crate) use base::Notes;
pub use base::Trace;
pub use evidence::Loss;
pub use iter::Iter;
pub(crate) use selection::Selection;
