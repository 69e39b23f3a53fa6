//! `wakeline export`: writes traces as one file for Perfetto.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use wakeline::{Trace, write_chrome_trace};

use crate::common::{Result, print};
use crate::overwrite::{Kind, check_replaceable};

#[derive(clap::Args)]
pub struct Args {
    /// Trace files. Each becomes a process of the view
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The file to write, or - for standard output [default: the first trace, with .perfetto.json
    /// added or in place of .jsonl]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result {
    let traces = args.traces.iter().map(|path| load(path)).collect::<Result<Vec<_>>>()?;
    let output = args.output.unwrap_or_else(|| default_output(&args.traces[0]));
    if output.as_os_str() == "-" || is_standard_output(&output) {
        return Ok(write_chrome_trace(&traces, io::stdout().lock())?);
    }
    check_replaceable(&output, Kind::ChromeTrace)?;
    let write = || -> Result { Ok(write_chrome_trace(&traces, File::create(&output)?)?) };
    write().map_err(|error| format!("cannot write {output:?}: {error}"))?;
    print(format_args!("wrote {output:?}; open it in Perfetto\n"))
}

/// Whether `path` is another name for `-`, such as `/dev/stdout`. A message there would spoil the JSON.
#[cfg(unix)]
fn is_standard_output(path: &Path) -> bool {
    use std::os::{fd::AsFd, unix::fs::MetadataExt};

    let identity = |file: std::fs::Metadata| (file.dev(), file.ino());
    let stdout = io::stdout().as_fd().try_clone_to_owned().and_then(|it| File::from(it).metadata());
    stdout.is_ok_and(|stdout| path.metadata().is_ok_and(|it| identity(it) == identity(stdout)))
}

#[cfg(not(unix))]
fn is_standard_output(_: &Path) -> bool {
    false
}

/// Replaces the extension `.jsonl`, but keeps any other. It may be all that tells two traces apart,
/// as in `run.0` and `run.1`.
fn default_output(trace: &Path) -> PathBuf {
    match trace.extension() {
        Some(extension) if extension == "jsonl" => trace.with_extension("perfetto.json"),
        _ => trace.with_added_extension("perfetto.json"),
    }
}

fn load(path: &Path) -> Result<Trace> {
    let trace = Trace::load(path)?;
    if !trace.is_empty() && trace.time(0).is_none() {
        return Err(format!("{path:?} has no times; record it with `Recorder::timed`").into());
    }
    if trace.loss() != Default::default() {
        eprintln!("warning: {path:?} {}", trace.loss());
    }
    if let Some(journal) = trace.missing_journal() {
        eprintln!("warning: its last events may be in its journal, which was {journal:?}");
    }
    Ok(trace)
}
