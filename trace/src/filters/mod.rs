//! The filters that users pass to recorders, listeners and timers. `Filter` itself is in
//! `wakeline-core`, where events are delivered.
//!
//! The filters in `field` look at one event alone. The others remember earlier events, and
//! implement core's `Rule`. They run the user's matchers outside their locks, since a matcher may
//! emit or panic.
//!
//! | Method of `Rule` | Says |
//! |---|---|
//! | `decide` | whether an event is kept. With no `Origin`, the event is from outside the scope, and must not change the filter's state |
//! | `needs` | which further event types the filter must see in order to keep its state |
//! | `unopened` | whether the filter waited in vain for its region, section or pair |
//!
//! A filter that never opened does not panic at the end of the recording. The region may rightly
//! not have run, and what was recorded still proves presence. Only a verdict that rests on absence
//! is refused.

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
