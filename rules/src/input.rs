//! Opens the input, and tells traces from logs.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::bufread::MultiGzDecoder;
use foldhash::{HashMap, HashSet};
use wakeline_core::internal::clipped;
use wakeline_trace::Trace;

use crate::log::{Log, LogFile, Reading, TimeField, TimeUnit, WantedKeys};
use crate::mistake::leak;
use crate::parallel::{self, cores};
use crate::rule::Rules;
use crate::tuning::MAX_LINE_BYTES;

/// How the input is read.
#[derive(Default)]
pub struct Options {
    /// The key under which a log's lines have their time.
    pub time_field: Option<String>,
    /// The unit of that time, if it is a number.
    pub time_unit: Option<TimeUnit>,
    /// Whether those times may have no zone, or count from another start than 1970.
    pub is_time_local: bool,
    /// By how much the clocks of two machines, or of two logs, may differ.
    pub clock_skew: Option<Duration>,
}

/// The events that the rules call `trace`.
pub struct Input {
    pub(crate) events: Events,
    pub(crate) clock_skew: Option<Duration>,
    files: usize,
}

pub enum Events {
    Trace(Trace),
    Log(Log),
}

enum Loaded {
    Trace(Trace),
    Log(LogFile),
}

impl Input {
    /// Reads and merges the files, of which `-` is the standard input. Of a log, it keeps only what `rules` need.
    ///
    /// # Errors
    ///
    /// A message that names the file, and the line if one is to blame.
    pub fn read(paths: &[PathBuf], rules: &Rules, options: &Options) -> Result<Self, String> {
        let mut seen = HashMap::default();
        if let Some(twice) = paths
            .iter()
            .find(|path| seen.insert(path.canonicalize().unwrap_or(path.into()), ()).is_some())
        {
            return Err(format!("{twice:?} is given twice, so its events would count double"));
        }
        let needs_times = paths.len() > 1 || rules.assertions().any(|it| !it.durations.is_empty());
        let time_key = options.time_field.as_ref().filter(|_| needs_times);
        let time_field = time_key.map(|key| TimeField {
            key: leak(key),
            unit: options.time_unit,
            is_local: options.is_time_local,
        });
        // With many files, each gets one thread.
        let threads = if paths.len() > 2 * cores() { 1 } else { cores() };
        let reading =
            Reading { wanted: &WantedKeys::of(rules), time_field: time_field.as_ref(), threads };

        // A log's process has the name of its file, without the folder unless that tells two apart.
        let file_names = HashSet::from_iter(paths.iter().map(|path| path.file_name()));
        let needs_folders = file_names.len() < paths.len();
        let size = |path: &PathBuf| path.metadata().map_or(0, |file| file.len());
        let (mut traces, mut logs) = (Vec::new(), Vec::new());
        for (path, loaded) in paths.iter().zip(parallel::map_costly_first(paths, size, |path| {
            load(path, needs_folders, &reading)
        })) {
            match loaded? {
                Loaded::Trace(trace) => traces.push((path, trace)),
                Loaded::Log(file) => logs.push((path, file)),
            }
        }
        let events = match (traces.first(), logs.first()) {
            (Some((trace, _)), Some((log, _))) => {
                return Err(format!(
                    "{trace:?} is a Wakeline trace and {log:?} is not; check traces and logs apart"
                ));
            }
            (Some(_), None) => Events::Trace(merge(traces)?),
            (None, _) => Events::Log(Log::new(
                logs.into_iter().map(|(_, file)| file).collect(),
                time_field.is_some(),
            )?),
        };
        Ok(Self { events, clock_skew: options.clock_skew, files: paths.len() })
    }

    /// Such as "1204 events in 2 files".
    pub fn summary(&self) -> String {
        let counted = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let events = match &self.events {
            Events::Trace(trace) => counted(trace.len(), "event"),
            Events::Log(log) => counted(log.len(), "line"),
        };
        if self.files == 1 { events } else { format!("{events} in {} files", self.files) }
    }
}

/// Ranks are put in their order, since a shell sorts `run-10` before `run-2`.
fn merge(mut traces: Vec<(&PathBuf, Trace)>) -> Result<Trace, String> {
    let identity =
        |trace: &Trace| trace.process().map(|process| (process.rank, process.name.clone()));
    traces.sort_by_key(|(_, trace)| trace.process().and_then(|process| process.rank));
    let mut seen = HashMap::default();
    for (path, trace) in &traces {
        // A program moves the trace of its last run aside, where a pattern such as `run-*` still finds it.
        if let Some((Some(rank), name)) = identity(trace)
            && let Some(earlier) = seen.insert((rank, name.clone()), path)
        {
            return Err(format!(
                "{earlier:?} and {path:?} are both from rank {rank} of {name:?}, so they are from two runs"
            ));
        }
    }
    Trace::merge(traces.into_iter().map(|(_, trace)| trace)).map_err(|error| error.to_string())
}

fn load(path: &Path, needs_folder: bool, reading: &Reading<'_>) -> Result<Loaded, String> {
    let is_standard_input = path == Path::new("-");
    let name = if is_standard_input { "stdin".into() } else { path.to_string_lossy() };
    let shown = clipped(&name);
    let file_name = path.file_name().filter(|_| !needs_folder && !is_standard_input);
    let process_name = file_name.map_or_else(|| name.clone(), |it| it.to_string_lossy());
    let Opened { start, rest, is_compressed } =
        open(path).map_err(|error| format!("cannot read {shown}: {error}"))?;
    let is_plain_file = !is_standard_input && !is_compressed && path.is_file();
    if start.starts_with(&[0xff, 0xfe]) || start.starts_with(&[0xfe, 0xff]) {
        return Err(format!("{shown} is in UTF-16; save it as UTF-8"));
    }
    // The events of a program that has just crashed may all be in its journal.
    if is_plain_file
        && start.is_empty()
        && let Ok(trace) = Trace::load(path)
    {
        return Ok(Loaded::Trace(trace));
    }
    let (is_trace, input) = (is_trace(&start), Cursor::new(start).chain(rest));
    match (is_trace, is_plain_file) {
        (true, true) => Trace::load(path).map(Loaded::Trace).map_err(|error| error.to_string()),
        (true, false) => Trace::loader()
            .read_named(input, &name)
            .map(Loaded::Trace)
            .map_err(|error| format!("cannot load {shown}: {error}")),
        (false, _) => reading
            .file(&shown, &process_name, is_plain_file.then(|| path.into()), Box::new(input))
            .map(Loaded::Log),
    }
}

struct Opened {
    /// The text up to the end of the first line that is not blank.
    start: Vec<u8>,
    rest: Box<dyn BufRead + Send>,
    is_compressed: bool,
}

fn open(path: &Path) -> io::Result<Opened> {
    let mut raw: Box<dyn Read + Send> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut magic = Vec::new();
    (&mut raw).take(2).read_to_end(&mut magic)?;
    let is_compressed = magic == [0x1f, 0x8b];
    let raw = BufReader::with_capacity(64 << 10, Cursor::new(magic).chain(raw));
    let mut rest: Box<dyn BufRead + Send> = if is_compressed {
        Box::new(BufReader::new(MultiGzDecoder::new(raw)))
    } else {
        Box::new(raw)
    };
    let (mut start, mut first) = (Vec::new(), (&mut rest).take(MAX_LINE_BYTES as u64));
    loop {
        let known = start.len();
        if first.read_until(b'\n', &mut start)? == 0
            || !without_mark(&start[known..]).trim_ascii().is_empty()
        {
            return Ok(Opened { start, rest, is_compressed });
        }
    }
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

fn is_trace(start: &[u8]) -> bool {
    #[derive(serde::Deserialize)]
    struct Header {
        format: String,
    }

    serde_json::from_slice::<Header>(without_mark(start))
        .is_ok_and(|header| header.format == "wakeline-trace")
}
