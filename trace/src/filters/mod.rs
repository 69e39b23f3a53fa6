//! The named filters. `Filter` itself is in `wakeline-core`, where events are delivered.

mod field;
mod stateful;

pub use field::{named, of_type, on_space, with_id};
pub(crate) use stateful::is_needed_by_some_filter;
pub use stateful::{in_region, in_section, pair, region_boundary};
