//! `wakeline show`: prints the profile of some traces, and what `check()` finds in them.
//!
//! `load` reads the files in parallel, and `summary` reduces each to a few figures, so that only a
//! few traces are in memory at once. `combined` folds the summaries into one table. `select` sorts
//! and hides rows. `text`, `combined_text` and `json` print.
//!
//! | Term | Meaning |
//! |---|---|
//! | row | all runs of one region, kernel, copy or fence at one place in the tree, or of one section |
//! | overview | what is known of a trace besides its profile: its process, metadata and findings |
//! | spread | the least, mean and greatest of one figure over the traces |

mod combined;
mod combined_text;
mod json;
mod load;
mod select;
mod summary;
mod text;

use std::path::PathBuf;

use crate::common::{Result, print};
use combined::Combined;
use select::RowOptions;

#[derive(clap::Args)]
pub struct Args {
    /// Trace files. Several, such as one for each MPI rank, give one table
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Fail if the check finds anything
    #[arg(long)]
    check: bool,
    /// Print the table of each trace
    #[arg(long)]
    each: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rows: RowOptions,
}

pub fn run(args: Args) -> Result {
    let shows_each = args.each || args.traces.len() == 1;
    let (mut combined, mut overviews, mut json_profiles) = (Combined::default(), vec![], vec![]);
    load::for_each(&args.traces, |summary| {
        if shows_each && args.json {
            json_profiles.push(json::of_profile(&summary, &args.rows)?);
        } else if shows_each {
            let gap = if overviews.is_empty() { "" } else { "\n" };
            print(format_args!("{gap}{}", text::of_trace(&summary, &args.rows)))?;
        }
        if let Ok(profile) = summary.profile
            && (args.json || !shows_each)
        {
            combined.add(overviews.len(), profile);
        }
        overviews.push(summary.overview);
        Ok(())
    })?;
    if args.json {
        print(json::document(&overviews, json_profiles, &combined, &args.rows)?)?;
    } else if !shows_each {
        print(combined_text::of_traces(&overviews, &combined, &args.rows))?;
    }
    let failed = overviews.iter().filter(|it| it.check_failure.is_some()).count();
    if args.check && failed > 0 {
        return Err(format!("{failed} trace(s) failed the check").into());
    }
    Ok(())
}
