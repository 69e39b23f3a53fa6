//! `wakeline diff`: prints how two traces differ. The comparison is in `wakeline-trace`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use regex::Regex;
use wakeline::__private::{Difference, SlowdownThresholds, TraceSummary, compare_summaries};
use wakeline::{Label, Trace};

use crate::common::demangle::demangle;
use crate::common::{Result, counted, join, non_negative, print};

#[derive(clap::Args)]
pub struct Args {
    /// The trace to compare with
    before: PathBuf,
    /// The new trace
    after: PathBuf,
    /// How much the mean time of a region, section, kernel, fence or copy must grow to count as slower
    #[arg(long, value_name = "PERCENT", default_value_t = 25.0, value_parser = non_negative)]
    slower_by: f64,
    /// How much time that growth must cost, over all its runs
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 1.0, value_parser = non_negative)]
    at_least: f64,
    /// Compare only counts and sizes
    #[arg(long)]
    ignore_time: bool,
    /// Leave out what has this label, in which * stands for any text. May be repeated
    #[arg(long, value_name = "LABEL", value_parser = label_pattern)]
    ignore: Vec<Regex>,
    /// Also compare the blocks and fences that C++ Kokkos makes for itself
    #[arg(long)]
    internal: bool,
}

fn label_pattern(label: &str) -> std::result::Result<Regex, regex::Error> {
    let literals: Vec<_> = label.split('*').map(regex::escape).collect();
    Regex::new(&format!("(?s)^{}$", literals.join(".*")))
}

/// Also returns whether the trace came from C++ Kokkos.
fn summarise(path: &Path) -> Result<(TraceSummary, bool)> {
    let trace = Trace::load(path)?;
    let summary = TraceSummary::of(&trace);
    let summary = summary.map_err(|reason| format!("{path:?} cannot be compared: {reason}"))?;
    Ok((summary, trace.process().is_some_and(|process| process.is_kokkos)))
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (before, after) = join(|| summarise(&args.before), || summarise(&args.after));
    let ((before, was_kokkos), (after, is_kokkos)) = (before?, after?);
    let thresholds = SlowdownThresholds { percent: args.slower_by, milliseconds: args.at_least };
    let comparison = compare_summaries(&before, &after, (!args.ignore_time).then_some(thresholds));

    let is_ignored = |difference: &Difference| {
        difference.labels().iter().any(|label| args.ignore.iter().any(|it| it.is_match(label)))
    };
    let (mut lines, mut ignored, mut internal) = (Vec::new(), 0, 0);
    for mut difference in comparison.differences {
        let is_ignored_as_written = is_ignored(&difference);
        if let Some(label) = difference.kernel_label_mut().filter(|_| was_kokkos || is_kokkos)
            && let Some(name) = demangle(label)
        {
            *label = Label::new(&name);
        }
        if difference.is_internal && !args.internal {
            internal += 1;
        } else if is_ignored_as_written || is_ignored(&difference) {
            ignored += 1;
        } else {
            lines.push(format!("{difference}\n"));
        }
    }

    let mut verdict = vec![match lines.len() {
        0 => "no differences".into(),
        count => counted(count, "difference"),
    }];
    verdict.extend((ignored > 0).then(|| format!("{ignored} left out by --ignore")));
    verdict.extend(
        (internal > 0).then(|| format!("{internal} internal to Kokkos left out (see --internal)")),
    );
    verdict.extend(comparison.limits.into_iter().map(String::from));
    print(format_args!("{}{}\n", lines.concat(), verdict.join("; ")))?;
    Ok(u8::from(!lines.is_empty()).into())
}
