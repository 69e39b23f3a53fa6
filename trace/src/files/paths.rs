//! The paths by which trace files know Wakeline's own event types.
//!
//! A file names a type by its path. Those of Wakeline's types are part of the format, so they stay the same
//! when a type moves to another crate or module. Readers need no way back: they find a type by its
//! last name.

use std::borrow::Cow;

use wakeline_core::internal::{BUILT_IN, BUILT_IN_IN_FILES};

/// Each module as `type_name` gives it, and as a file names it.
const MODULES: [(&str, &str); 3] = [
    (BUILT_IN, BUILT_IN_IN_FILES),
    ("wakeline_trace::bridges::tracing::", "wakeline::interop::tracing::"),
    ("wakeline_trace::dynamic::", "wakeline::event::dynamic::"),
];

/// What a file calls the type whose `type_name` is `path`.
pub fn path_in_files(path: &str) -> Cow<'_, str> {
    let renamed =
        |&(own, in_files): &(&str, &str)| Some([in_files, path.strip_prefix(own)?].concat());
    MODULES.iter().find_map(renamed).map_or(Cow::Borrowed(path), Cow::Owned)
}
