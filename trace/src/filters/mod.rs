//! x

mod field;
mod pair;
mod region;
mod section;

pub(crate) use field::number_field;
pub use field::{named, of_type, on_space, with_id};
pub use pair::pair;
pub use region::{in_region, region_boundary};
pub use section::in_section;
pub(crate) use section::is_section_event;
