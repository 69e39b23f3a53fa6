//! `wakeline diff`: prints how two traces differ. The comparison is in `wakeline-trace`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wakeline::__private::{SlowdownThresholds, TraceSummary, compare_summaries};
use wakeline::Trace;

use crate::common::{Result, join, non_negative, print};

#[derive(clap::Args)]
pub struct Args {
    /// The trace to compare with
    before: PathBuf,
    /// The new trace
    after: PathBuf,
    /// How much the mean time of a kernel, fence or copy must grow to count as slower
    #[arg(long, value_name = "PERCENT", default_value_t = 25.0, value_parser = non_negative)]
    slower_by: f64,
    /// How much time that growth must cost, over all its runs
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 1.0, value_parser = non_negative)]
    at_least: f64,
    /// Compare only counts and sizes
    #[arg(long)]
    ignore_time: bool,
}

fn summarise(path: &Path) -> Result<TraceSummary> {
    let summary = TraceSummary::of(&Trace::load(path)?);
    Ok(summary.map_err(|reason| format!("{path:?} cannot be compared: {reason}"))?)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (before, after) = join(|| summarise(&args.before), || summarise(&args.after));
    let thresholds = SlowdownThresholds { percent: args.slower_by, milliseconds: args.at_least };
    let (report, differs) =
        compare_summaries(&before?, &after?, (!args.ignore_time).then_some(thresholds));
    print(report)?;
    Ok(u8::from(differs).into())
}
