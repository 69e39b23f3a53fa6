//! `wakeline check` beside jq on a service's log, and merging the traces of many ranks.
//!
//! A number sets the length of the log, and `log` or `merge` runs one part.

mod log;
mod merge;
mod rules;

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let lines = arguments.iter().find_map(|it| it.parse().ok()).unwrap_or(10_000_000);
    let is_chosen = |part: &str, other: &str| {
        arguments.iter().any(|it| it == part) || arguments.iter().all(|it| it != other)
    };
    if is_chosen("log", "merge") {
        rules::run(lines);
    }
    if is_chosen("merge", "log") {
        merge::run();
    }
}
