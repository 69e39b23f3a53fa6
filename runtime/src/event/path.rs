//! The paths of event types, by which a trace file knows them.

/// `Step` for `solver::Step<f64>`.
pub(crate) fn short_name(path: &str) -> &str {
    let plain = path.split_once('<').map_or(path, |(plain, _)| plain);
    plain.rsplit_once("::").map_or(plain, |(_, name)| name)
}

/// Whether one type may be another program's copy of the other. A user's `Record` is not ours.
pub(crate) fn are_namesakes(one: &str, other: &str) -> bool {
    let is_built_in = |path: &str| path.starts_with("wakeline::events::");
    short_name(one) == short_name(other) && is_built_in(one) == is_built_in(other)
}

/// A search for `wanted` would pass over the events that were loaded without that type.
#[track_caller]
pub(crate) fn refuse_untyped(wanted: &str, untyped: &str) {
    assert!(
        !are_namesakes(wanted, untyped),
        "the trace holds `{untyped}` events that were loaded without their type; \
         load it with `Trace::loader().with::<{}>()`",
        short_name(wanted)
    );
}
