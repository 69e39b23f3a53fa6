//! What `shake` prints of a run that has failed.

use wakeline_core::internal::clipped;

use super::schedule::Log;
use super::spelling::Spelling;
use crate::pattern::plural;
use crate::steering::tuning::SHAKEN_EVENTS_SHOWN;

pub const SEED: &str = "WAKELINE_SHAKE_SEED";

/// Which run this is.
#[derive(Clone, Copy)]
pub struct RunName {
    pub number: usize,
    pub of: usize,
    pub seed: u64,
}

/// The headline, the run's events, and how to repeat it.
pub fn of_run(RunName { number, of, seed }: RunName, problem: &str, log: &Log) -> String {
    let mut text =
        format!("shake failed in run {number} of {of}, with the seed {seed}: {problem}\n");
    text += &format!("\n{}:\n", plural(log.len(), "event"));
    let first = log.len().saturating_sub(SHAKEN_EVENTS_SHOWN);
    if first > 0 {
        text += &format!("  ... {first} more\n");
    }
    let digits = log.len().saturating_sub(1).to_string().len();
    for (index, (thread, event)) in log.iter().enumerate().skip(first) {
        text += &format!("  {index:digits$}  [thread {thread}] {}\n", clipped(&&**event));
    }
    text + &format!("\nTo shake it in the same way, set {SEED}={seed}.\n")
}

/// The statement that forces these steps.
pub fn of_order(steps: &[Spelling]) -> String {
    let item = |same: &[Spelling]| match same {
        [first, _, _, _, ..] => format!("repeat({}, [{first}])", same.len()),
        _ => Vec::from_iter(same.iter().map(Spelling::to_string)).join(", "),
    };
    let items: Vec<_> = steps.chunk_by(Spelling::eq).map(item).collect();
    match items.join(", ") {
        line if line.len() <= 80 => format!("    let _order = force_order!([{line}]);"),
        _ => format!(
            "    let _order = force_order!([\n        {},\n    ]);",
            items.join(",\n        ")
        ),
    }
}
