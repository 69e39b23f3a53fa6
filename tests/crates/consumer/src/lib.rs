//! The macros must work wherever they are used, and pass the strictest lints there.

#[cfg(test)]
mod beside_googletest;
#[cfg(test)]
mod location;
pub mod without_imports;

/// An event declared through a facade.
#[derive(wakeline_facade::events::Event, Debug, Clone, PartialEq)]
#[event(crate = wakeline_facade::events)]
pub enum Job {
    /// With a named field.
    Queued {
        /// Which job.
        id: u32,
    },
    /// With positional fields.
    Done(u32, f64),
}

/// A set declared through a facade.
#[wakeline_facade::events::event_set(crate = wakeline_facade::events)]
pub enum Jobs {
    /// The only member.
    Job,
}

#[test]
fn the_macros_work_through_a_facade() {
    let log = [Jobs::from(Job::Queued { id: 1 }), Job::Done(1, 0.5).into()];
    wakeline_facade::for_every!(log, Job::Queued { id: ?id } => [Job::Done(?id, lt(1.0))]);
    let reversed = || wakeline_facade::contains_in_order!(log, [Job::Done, Job::Queued]);
    assert!(std::panic::catch_unwind(reversed).is_err());
}
