//! The paths under which Wakeline's own types appear in trace files.
//!
//! A file names a type by its Rust path. The paths of Wakeline's types are part of the format, and
//! stay those of release 0.2.0, when all were in the crate `wakeline`. So a path from `type_name` is
//! translated before it is written, or compared with a path from a file.

use std::borrow::Cow;

use wakeline_core::internal::{BUILT_IN, BUILT_IN_IN_FILES};

/// The start of a path as `type_name` gives it, and as a file has it. The first match counts.
const PREFIXES: [(&str, &str); 7] = [
    (BUILT_IN, BUILT_IN_IN_FILES),
    ("wakeline_trace::bridges::tracing::events::", "wakeline::interop::tracing::layer::"),
    ("wakeline_trace::dynamic::", "wakeline::interop::files::untyped::"),
    ("wakeline_core::", "wakeline::"),
    ("wakeline_trace::", "wakeline::"),
    ("wakeline_kernel::", "wakeline::"),
    ("wakeline_exec::", "wakeline::"),
];

/// What a file calls the type whose `type_name` is `path`. Generic arguments are translated too.
#[inline]
pub fn path_in_files(path: &str) -> Cow<'_, str> {
    // This runs for each event of a user's type, and most such paths need no search.
    let may_change = path.starts_with("wakeline_") || path.ends_with('>');
    if may_change { translate_paths(path).into() } else { path.into() }
}

/// Translates every path in `text`, which may be a sentence.
pub fn translate_paths(text: &str) -> String {
    let is_separator = |char: char| !(char.is_alphanumeric() || char == '_' || char == ':');
    let mut translated = String::with_capacity(text.len());
    for word in text.split_inclusive(is_separator) {
        let known = PREFIXES.iter().find_map(|(own, new)| Some([*new, word.strip_prefix(own)?]));
        translated.extend(known.unwrap_or(["", word]));
    }
    translated
}
