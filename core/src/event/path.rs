//! The paths of event types, by which a trace file knows them.

/// `Step` for `solver::Step<f64>`.
pub fn short_name(path: &str) -> &str {
    let plain = path.split_once('<').map_or(path, |(plain, _)| plain);
    plain.rsplit_once("::").map_or(plain, |(_, name)| name)
}

/// The module of the built-in events, as trace files name it.
pub const BUILT_IN_IN_FILES: &str = "wakeline::events::";
/// The same module, as `type_name` gives it.
pub const BUILT_IN: &str = "wakeline_core::event::built_in::";

/// Whether `path`, from a file or from `type_name`, is that of a built-in event.
pub fn is_built_in(path: &str) -> bool {
    path.starts_with(BUILT_IN) || path.starts_with(BUILT_IN_IN_FILES)
}

/// Whether one type may be another program's copy of the other. A user's `Record` is not ours.
pub fn are_namesakes(one: &str, other: &str) -> bool {
    short_name(one) == short_name(other) && is_built_in(one) == is_built_in(other)
}

/// Panics if `untyped` events were loaded from a file without their type, and that type may be `wanted`.
/// A search for `wanted` would skip them.
#[track_caller]
pub(super) fn refuse_untyped(wanted: &str, untyped: &str) {
    assert!(
        !are_namesakes(wanted, untyped),
        "the trace holds `{untyped}` events that were loaded without their type; \
         load it with `Trace::loader().with::<{}>()`",
        short_name(wanted)
    );
}
