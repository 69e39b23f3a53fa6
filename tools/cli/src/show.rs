//! `wakeline show`: prints the profile of each trace, and what `check()` finds in it.

use std::path::PathBuf;

use wakeline::Trace;

use crate::common::{Result, join, print};

#[derive(clap::Args)]
pub struct Args {
    /// Trace files
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Fail if the check finds anything
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args) -> Result {
    let mut failed = 0;
    for (index, path) in args.traces.iter().enumerate() {
        let trace = Trace::load(path)?;
        let profile = || trace.profile().map_or_else(|it| it.to_string(), |it| it.to_string());
        let (profile, check) = join(profile, || trace.check().inspect_err(|_| failed += 1));
        let check =
            check.map_or_else(|it| it.to_string(), |()| "the trace passes its check".into());
        let gap = if index == 0 { "" } else { "\n" };
        print(format_args!("{gap}{path:?}: {}\n\n{profile}\n\n{check}\n", summary(&trace)))?;
    }
    if args.check && failed > 0 {
        return Err(format!("{failed} trace(s) failed the check").into());
    }
    Ok(())
}

fn summary(trace: &Trace) -> String {
    let mut text = format!("{} event{}", trace.len(), if trace.len() == 1 { "" } else { "s" });
    if let Some(process) = trace.process() {
        text += &format!(" from {:?}, process {}", process.name, process.id);
        text.extend(process.rank.map(|rank| format!(", rank {rank}")));
    }
    if trace.loss() != Default::default() {
        text += &format!("; the trace {}", trace.loss());
    }
    if let Some(journal) = trace.missing_journal() {
        text += &format!("; its last events may be in its journal, which was {journal:?}");
    }
    text
}
