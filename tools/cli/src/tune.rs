//! `wakeline tune`: searches for the fastest configuration of a region, or replays a cache.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wakeline::prelude::*;
use wakeline_tuner::events::{BeginTuning, EndTrial, EndTuning, NewBest};
use wakeline_tuner::{
    RegionSettings, RegionTarget, Replay, Space, Strategy, Target, Tuner, parse_values,
};

use crate::common::{Result, non_negative, print};
use crate::overwrite::{Kind, check_replaceable};
use crate::settings::{self, SourceArgs, assignment};

#[derive(Parser)]
#[command(args_override_self = true)]
pub struct Args {
    /// A C++ or Fortran file with `tuner` directives
    file: Option<PathBuf>,
    /// FILE as an option, which the `file` key of a TOML file stands for
    #[arg(long, hide = true)]
    source: Option<PathBuf>,
    /// The region to tune, if the file has several
    #[arg(long, value_name = "NAME")]
    region: Option<String>,
    /// Search the results in a Kernel Tuner cache, plain or gzip, and run nothing
    #[arg(long, value_name = "CACHE", conflicts_with_all = ["file", "source", "param", "t1", "cache"])]
    replay: Option<PathBuf>,
    /// Read options from a TOML file; those on the command line come after them
    #[arg(long, value_name = "TOML")]
    config: Option<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    reading: SourceArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Searching")]
struct SearchArgs {
    /// A parameter, such as `chunk=32,256` or `chunk=range(32, 257, 32)`
    #[arg(long, short, value_name = "NAME=VALUES", value_parser = assignment)]
    param: Vec<(String, String)>,
    /// A Python expression that every configuration must satisfy
    #[arg(long, short, value_name = "EXPR", allow_hyphen_values = true)]
    restrict: Vec<String>,
    /// Take parameters and restrictions from a T1 file
    #[arg(long, value_name = "JSON")]
    t1: Option<PathBuf>,
    /// Try at most this many configurations [default: all]
    #[arg(long, short, value_name = "N")]
    budget: Option<usize>,
    /// Stop the search after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_time: Option<Duration>,
    /// guided, exhaustive or random
    #[arg(long, default_value = "guided")]
    strategy: Strategy,
    /// Seed the strategy
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Store each result in this file, and resume from it
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running and checking")]
struct RunArgs {
    /// The limit for one configuration [default: 5 s plus 20 times the reference for each call]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Timed calls of each configuration [default: 7]
    #[arg(long, value_name = "N")]
    repeats: Option<usize>,
    /// Builds at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<usize>,
    /// A value for the reference run [default: those of the first configuration]
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    reference: Vec<(String, String)>,
    /// The relative tolerance for real numbers [default: 2e-5 for float, 1e-10 for double]
    #[arg(long, value_parser = non_negative)]
    rtol: Option<f64>,
    /// The absolute tolerance [default: rtol times the array's median magnitude]
    #[arg(long, value_parser = non_negative)]
    atol: Option<f64>,
    /// Accept any answer
    #[arg(long, conflicts_with = "reference")]
    unchecked: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct OutputArgs {
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Rows of the table
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: u16,
    /// Report a Python formula over `time` in ms, the parameters and the dimensions
    #[arg(long, value_name = "NAME=EXPR", value_parser = assignment)]
    metric: Vec<(String, String)>,
    /// Also write the results to this file as T4 JSON
    #[arg(long, value_name = "FILE")]
    t4: Option<PathBuf>,
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let duration = Duration::try_from_secs_f64(non_negative(text)?).ok();
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

impl Args {
    /// Parses the command line again, with the options of the `--config` file before it.
    fn with_config_file(self) -> Result<Self> {
        let Some(path) = &self.config else { return Ok(self) };
        let typed = std::env::args_os().skip(2);
        let all =
            ["wakeline tune".into()].into_iter().chain(settings::arguments_of(path)?).chain(typed);
        Self::try_parse_from(all).map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            format!("{}: {cause}", path.display()).into()
        })
    }

    fn space_and_target(&self) -> Result<(Space, Box<dyn Target>)> {
        let source = self.reading.options()?;
        let mut space = Space::builder();
        for (name, value) in source.dimensions.iter() {
            space = space.constant(name, value.clone());
        }
        if let Some(path) = &self.search.t1 {
            space = space.t1(path)?;
        }
        for (name, values) in &self.search.param {
            space = space.parameter(
                name,
                parse_values(values).map_err(|cause| format!("parameter `{name}`: {cause}"))?,
            );
        }
        let space =
            self.search.restrict.iter().fold(space, |space, expression| space.restrict(expression));

        if let Some(path) = &self.replay {
            let replay = Replay::open(path)?;
            return Ok((replay.space(space)?, Box::new(replay)));
        }
        let file = self
            .file
            .as_ref()
            .or(self.source.as_ref())
            .ok_or("name a source file, or a cache with --replay")?;
        let RunArgs { timeout, repeats, jobs, ref reference, rtol, atol, unchecked } = self.running;
        let settings = RegionSettings {
            source,
            region: self.region.clone(),
            timeout,
            repeats,
            jobs,
            reference: (!reference.is_empty()).then(|| settings::config(reference)),
            unchecked,
            relative_tolerance: rtol,
            absolute_tolerance: atol,
        };
        let space = space.build()?;
        let target = RegionTarget::new(file, &space, settings)?;
        Ok((space, Box::new(target)))
    }
}

#[event_set]
enum Progress {
    BeginTuning,
    EndTrial,
    NewBest,
    EndTuning,
}

/// Shows a progress bar on standard error, if that is a terminal, until the result is dropped.
fn progress_bar() -> Result<impl Sized> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(listen(move |event: &Progress| match event {
        Progress::BeginTuning(begin) => bar.set_length(begin.planned),
        Progress::EndTrial(_) => bar.inc(1),
        Progress::NewBest(best) => {
            bar.set_message(format!("best {:.4} ms: {}", best.time_ms, best.config))
        }
        Progress::EndTuning(_) => bar.finish_and_clear(),
    }))
}

pub fn run(args: Args) -> Result {
    let args = args.with_config_file()?;
    let Args { search, output, .. } = &args;
    let inputs = [&args.file, &args.source, &args.replay, &args.config, &search.t1, &search.cache];
    // A cache may not exist yet, and `canonicalize` fails on a missing file.
    let real_path = |path: &Option<PathBuf>| {
        let path = path.as_ref()?;
        path.canonicalize().or_else(|_| std::path::absolute(path)).ok()
    };
    if let Some(t4) = real_path(&output.t4)
        .filter(|t4| inputs.into_iter().filter_map(real_path).any(|input| input == *t4))
    {
        return Err(format!("--t4 would overwrite the input {}", t4.display()).into());
    }
    let check_t4 = |path: &PathBuf| check_replaceable(path, Kind::T4);
    output.t4.iter().try_for_each(check_t4)?;

    let (space, mut target) = args.space_and_target()?;
    let mut tuner = Tuner::new(&space).strategy(search.strategy).seed(search.seed);
    tuner = search.budget.into_iter().fold(tuner, Tuner::budget);
    tuner = search.max_time.into_iter().fold(tuner, Tuner::time_limit);
    tuner = search.cache.iter().fold(tuner, Tuner::cache);
    tuner = output.metric.iter().fold(tuner, |tuner, (name, formula)| tuner.metric(name, formula));
    let _bar = progress_bar()?;
    let report = tuner.run(&mut *target)?;

    match output.json {
        true => print(serde_json::to_string_pretty(&report)? + "\n")?,
        false => print(format_args!("{report:.rows$}", rows = output.top.into()))?,
    }
    if let Some(path) = &output.t4 {
        // Check again: the file may have appeared during the search, even as the search's own cache.
        check_t4(path)?;
        std::fs::write(path, report.to_t4())
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    }
    report.best().map(drop).ok_or_else(|| "no configuration succeeded".into())
}
