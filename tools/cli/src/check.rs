//! `wakeline check`: runs assertions on traces and JSON logs. The rules are in `wakeline-rules`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use wakeline_rules::{Input, Options, Outcome, Rules, Source, TimeUnit, Verdict};

use crate::common::{Result, print};
use crate::junit;
use crate::overwrite::{Kind, check_replaceable};

#[derive(clap::Args)]
#[command(
    override_usage = "wakeline check [OPTIONS] RULES [FILE]...\n       wakeline check [OPTIONS] -e RULE [FILE]..."
)]
pub struct Args {
    /// A file of rules, unless there is an -e. Then Wakeline traces or JSON Lines logs, plain or gzip.
    /// With none, or with -, the standard input is read
    #[arg(value_name = "RULES and FILES", required_unless_present = "rule")]
    paths: Vec<PathBuf>,
    /// A rule, such as 'contains_none!(trace, { level: "error" })'. It can be repeated
    #[arg(short = 'e', long)]
    rule: Vec<String>,
    /// Check each file by itself, and not all as one trace
    #[arg(long)]
    each: bool,
    /// The key that has the time of a log's line, with dots for a nested one
    #[arg(long, value_name = "KEY")]
    time_field: Option<String>,
    /// The unit of that time, if it is a number and not RFC 3339
    #[arg(long, value_name = "UNIT", requires = "time_field")]
    time_unit: Option<Unit>,
    /// Take times that have no zone, or that count from another start than 1970, as they are
    #[arg(long, requires = "time_field")]
    local_time: bool,
    /// By how much the clocks of two machines or logs may differ, such as 5ms
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    clock_skew: Option<Duration>,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// How many moves a search may make before it gives up [default: by the number of events]
    #[arg(long, value_name = "MOVES")]
    budget: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Unit {
    S,
    Ms,
    Us,
    Ns,
}

fn duration(text: &str) -> std::result::Result<Duration, &'static str> {
    let parsed = text.parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok());
    parsed
        .or((text == "0").then_some(Duration::ZERO))
        .ok_or("expected a duration with its unit, such as 500us, 5ms or 1.5s")
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.junit.iter().try_for_each(|path| check_replaceable(path, Kind::Junit))?;
    let checked = check(&args);
    // CI must not find the results of an earlier run, so the file is written whatever has happened.
    let written = args.junit.as_ref().map_or(Ok(()), |path| {
        let xml = checked.as_ref().map_or_else(
            |error| junit::of_error(&error.to_string()),
            |(outcomes, _)| junit::of_outcomes(outcomes),
        );
        std::fs::write(path, xml).map_err(|error| format!("cannot write {path:?}: {error}"))
    });
    let (outcomes, summary) = checked?;
    let count = |is_counted: fn(&Verdict) -> bool| {
        outcomes.iter().filter(|it| is_counted(&it.verdict)).count()
    };
    let (failed, mistaken) = (
        count(|it| matches!(it, Verdict::Fails(_))),
        count(|it| matches!(it, Verdict::Mistake(_))),
    );
    let mut text = String::from_iter(outcomes.iter().map(describe));
    text += &format!("{} passed, {failed} failed", outcomes.len() - failed - mistaken);
    text.extend((mistaken > 0).then(|| format!(", {mistaken} with a mistake")));
    print(format_args!("{text}, on {summary}\n"))?;
    written?;
    Ok(if mistaken > 0 { 2 } else { u8::from(failed > 0) }.into())
}

/// The outcome of each rule, and the size of the input in words.
fn check(args: &Args) -> Result<(Vec<Outcome>, String)> {
    let (sources, files) = match &args.rule[..] {
        [] => (vec![read_rules(&args.paths[0])?], &args.paths[1..]),
        [only] => (vec![Source::new("-e", only)], &args.paths[..]),
        rules => (
            rules
                .iter()
                .zip(1..)
                .map(|(rule, number)| Source::new(&format!("-e #{number}"), rule))
                .collect(),
            &args.paths[..],
        ),
    };
    if let Some(path) =
        files.iter().find(|it| !args.rule.is_empty() && it.extension() == Some("rules".as_ref()))
    {
        return Err(format!(
            "with `-e`, {path:?} would be read as input; give the rules either way, not both"
        )
        .into());
    }
    let rules = Rules::parse(sources, args.each)?;
    if files.is_empty() && io::stdin().is_terminal() {
        return Err("name the files to check after the rules, or pipe a log in".into());
    }
    let time_unit = args.time_unit.map(|unit| match unit {
        Unit::S => TimeUnit::Seconds,
        Unit::Ms => TimeUnit::Milliseconds,
        Unit::Us => TimeUnit::Microseconds,
        Unit::Ns => TimeUnit::Nanoseconds,
    });
    let options = Options {
        time_field: args.time_field.clone(),
        time_unit,
        is_time_local: args.local_time,
        clock_skew: args.clock_skew,
    };
    let files = if files.is_empty() { vec!["-".into()] } else { files.to_vec() };
    let input = Input::read(&files, &rules, &options)?;
    Ok((rules.check(&input, args.budget), input.summary()))
}

fn read_rules(path: &Path) -> Result<Source> {
    let (limit, mut bytes) = (Rules::MAX_BYTES as u64 + 1, Vec::new());
    let read = match path.to_str() {
        Some("-") => io::stdin().take(limit).read_to_end(&mut bytes),
        _ => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    let hint = if path.to_string_lossy().contains("!(") {
        "; a rule on the command line goes after `-e`"
    } else {
        ""
    };
    read.map_err(|error| format!("cannot read the rules in {path:?}: {error}{hint}"))?;
    if bytes.len() > Rules::MAX_BYTES {
        return Err(format!("{path:?} is longer than 1 MiB, which is too long for rules; they come first, and the input after them").into());
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        format!("line {line} of the rules in {path:?} is not UTF-8")
    })?;
    Ok(Source::new(&path.to_string_lossy(), text))
}

fn describe(Outcome { source, line, text, verdict, .. }: &Outcome) -> String {
    let (word, report) = match verdict {
        Verdict::Holds => return format!("ok      {source}:{line}: {text}\n"),
        Verdict::Fails(report) => ("FAILED", report),
        Verdict::Mistake(message) => ("ERROR ", message),
    };
    let indented = String::from_iter(
        report.lines().map(|line| format!("    {line}").trim_end().to_string() + "\n"),
    );
    format!("{word}  {source}:{line}: {text}\n\n{indented}\n")
}
