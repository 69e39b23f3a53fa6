//! `wakeline export`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use wakeline::{Trace, write_chrome_trace};

use crate::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Trace files. Each becomes a process of the view
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The file to write, or - for standard output [default: the first trace, as .perfetto.json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result {
    let traces = args.traces.iter().map(|path| load(path)).collect::<Result<Vec<_>>>()?;
    let output = args.output.unwrap_or_else(|| args.traces[0].with_extension("perfetto.json"));
    if output.as_os_str() == "-" {
        return Ok(write_chrome_trace(&traces, io::stdout().lock())?);
    }
    if let Ok(existing) = output.canonicalize()
        && args.traces.iter().any(|path| path.canonicalize().is_ok_and(|path| path == existing))
    {
        return Err(format!("{output:?} is one of the traces; choose another output").into());
    }
    let write = || -> Result { Ok(write_chrome_trace(&traces, File::create(&output)?)?) };
    write().map_err(|error| format!("cannot write {output:?}: {error}"))?;
    crate::print(format_args!("wrote {output:?}; open it in Perfetto\n"))
}

fn load(path: &Path) -> Result<Trace> {
    let trace = Trace::load(path)?;
    if !trace.is_empty() && trace.time(0).is_none() {
        return Err(format!("{path:?} has no times; record it with `Recorder::timed`").into());
    }
    if trace.loss() != Default::default() {
        eprintln!("warning: {path:?} {}", trace.loss());
    }
    Ok(trace)
}
