//! Prints several traces as one table for a person.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use wakeline::__private::profile_table::*;

use super::combined::{Combined, Spread};
use super::select::RowOptions;
use super::summary::Overview;
use super::text::{
    hidden_rows, is_build_option, join_paragraphs, live_at_peak, loss, metadata_list,
};
use crate::common::counted;

/// How many different losses, failures of the check, or values of a key are spelled out.
const VARIANTS_LISTED: usize = 4;

const SPREAD_HEADINGS: [&str; 6] = ["min", "mean", "max", "min at", "max at", "imbalance"];

pub fn of_traces(overviews: &[Overview], combined: &Combined, options: &RowOptions) -> String {
    let names = TraceNames::new(overviews);
    let mut paragraphs = vec![title(overviews, &names) + &warnings(overviews, combined, &names)];
    if combined.trace_count() > 0 {
        paragraphs.push(times(combined, options, &names));
        paragraphs.extend(memory(combined, &names));
    }
    paragraphs.extend([metadata(overviews, &names), checks(overviews, &names)]);
    join_paragraphs(paragraphs)
}

/// Names traces by their ranks if each has its own, and otherwise by their places on the command line.
struct TraceNames {
    noun: &'static str,
    numbers: Vec<u64>,
}

impl TraceNames {
    fn new(overviews: &[Overview]) -> Self {
        let ranks = overviews.iter().map(|it| it.process.rank.map(u64::from));
        match ranks.clone().collect::<Option<Vec<_>>>() {
            Some(numbers) if groups(ranks.enumerate()).len() == overviews.len() => {
                Self { noun: "rank", numbers }
            }
            _ => Self { noun: "trace", numbers: (1..=overviews.len() as u64).collect() },
        }
    }

    fn one(&self, trace: usize) -> String {
        self.several(&[trace])
    }

    /// Such as `ranks 0-3, 7`.
    fn several(&self, traces: &[usize]) -> String {
        let mut numbers: Vec<_> = traces.iter().map(|&trace| self.numbers[trace]).collect();
        numbers.sort_unstable();
        let range = |run: &[u64]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        let ranges: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect();
        format!("{}{} {}", self.noun, if traces.len() == 1 { "" } else { "s" }, ranges.join(", "))
    }
}

/// Each distinct key with its items, in the order in which the keys first come.
fn groups<T, K: Clone + Eq + Hash>(items: impl Iterator<Item = (T, K)>) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut index_of) = (Vec::<(K, Vec<T>)>::new(), HashMap::new());
    for (item, key) in items {
        let index = *index_of.entry(key).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[index].1.push(item);
    }
    groups
}

/// The traces for which `describe` gives a text, as a line for each distinct text.
fn remarks(
    overviews: &[Overview],
    names: &TraceNames,
    describe: impl Fn(&Overview) -> Option<String>,
) -> String {
    let texts = overviews.iter().enumerate().filter_map(|(index, it)| Some((index, describe(it)?)));
    let groups = groups(texts);
    let (listed, rest) = groups.split_at(groups.len().min(VARIANTS_LISTED));
    let line =
        |(text, traces): &(String, Vec<usize>)| format!("{}: {text}\n", names.several(traces));
    let mut lines: String = listed.iter().map(line).collect();
    let rest: Vec<_> = rest.iter().flat_map(|(_, traces)| traces).copied().collect();
    if !rest.is_empty() {
        lines += &format!("likewise {}; see --each\n", names.several(&rest));
    }
    lines
}

fn title(overviews: &[Overview], names: &TraceNames) -> String {
    let events = counted(overviews.iter().map(|it| it.events).sum(), "event");
    let programs = groups(overviews.iter().map(|it| &it.process.name).enumerate());
    let program = |(name, traces): &(_, Vec<_>)| format!("{name:?} ({})", names.several(traces));
    let programs: Vec<_> = programs.iter().map(program).collect();
    let mut text = format!("{} traces: {events} from {}\n", overviews.len(), programs.join(", "));
    if names.noun != "rank" {
        for (index, Overview { path, process, .. }) in overviews.iter().enumerate() {
            let rank = process.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
            text += &format!("  {} is {path:?}, process {}{rank}\n", names.one(index), process.id);
        }
    }
    text
}

/// What makes the figures less than they seem.
fn warnings(overviews: &[Overview], combined: &Combined, names: &TraceNames) -> String {
    let mut text = remarks(overviews, names, |it| Some(format!("the trace {}", loss(it)?)));
    let untimed: Vec<_> = (0..overviews.len()).filter(|&it| !combined.has_trace(it)).collect();
    if !untimed.is_empty() {
        let advice = "left out of the table for lack of times; record with `Recorder::timed`";
        text += &format!("{}: {advice}\n", names.several(&untimed));
    }
    let ranks = overviews.iter().filter_map(|it| Some(((), it.process.rank?)));
    if let Some((rank, _)) = groups(ranks).iter().find(|(_, traces)| traces.len() > 1) {
        text += &format!("rank {rank} has several traces, so these may not be from one run\n");
    }
    text
}

fn times(combined: &Combined, options: &RowOptions, names: &TraceNames) -> String {
    let duration = |nanoseconds| time(Duration::from_nanos(nanoseconds));
    let headings = [&["traces", "count"], &SPREAD_HEADINGS[..], &["share", "copied"]].concat();
    let mut table = Table::new("", &headings);
    let selection = options.select_combined(combined);
    for &(index, depth) in &selection.shown {
        let row = &combined.rows[index];
        let count = combined.spread(&row.count);
        let mut cells = vec![presence(&count, combined), count.min.to_string()];
        if count.max != count.min {
            cells[1] += &format!("-{}", count.max);
        }
        cells.extend(spread_cells(&combined.spread(&row.time), duration, names));
        let copied =
            row.id.is_copy().then(|| size(combined.spread(&row.bytes).mean.round() as u64));
        cells.extend([percent(combined.share(row)), copied.unwrap_or_default()]);
        cells.extend(unfinished_cell(row.unfinished));
        table.push(row_name(depth, row.id.kind, &row.id.name()), cells);
    }
    let total = combined.spread(&combined.total);
    let mut cells = vec![presence(&total, combined), String::new()];
    cells.extend(spread_cells(&total, duration, names));
    cells
        .extend([String::new(), size(combined.spread(&combined.bytes_copied).mean.round() as u64)]);
    table.push("total".into(), cells);
    format!("{table}{}", hidden_rows(&selection, options))
}

/// A table of the peaks, and then what was live at the greatest peak of each space.
fn memory(combined: &Combined, names: &TraceNames) -> Vec<String> {
    if combined.spaces.is_empty() {
        return Vec::new();
    }
    let mut table = Table::new("peak memory", &[&["traces"], &SPREAD_HEADINGS[..]].concat());
    let mut lists = Vec::new();
    for (name, space) in &combined.spaces {
        let peak = combined.spread(&space.peak);
        let mut cells = vec![presence(&peak, combined)];
        cells.extend(spread_cells(&peak, size, names));
        table.push(format!("  {name:?}"), cells);
        lists.push(live_at_peak(&space.greatest, &format!(" in {}", names.one(peak.max_trace))));
    }
    lists.insert(0, table.to_string());
    lists
}

/// How many of the traces have a figure, such as `3/4`.
fn presence(spread: &Spread, combined: &Combined) -> String {
    format!("{}/{}", spread.traces, combined.trace_count())
}

/// The cells under [`SPREAD_HEADINGS`].
fn spread_cells(spread: &Spread, unit: impl Fn(u64) -> String, names: &TraceNames) -> [String; 6] {
    let [min, mean, max] = [spread.min, spread.mean.round() as u64, spread.max].map(unit);
    let place = |trace| if spread.min == spread.max { "-".into() } else { names.one(trace) };
    [min, mean, max, place(spread.min_trace), place(spread.max_trace), percent(spread.imbalance())]
}

/// A line for each key. It names the traces unless all agree.
fn metadata(overviews: &[Overview], names: &TraceNames) -> String {
    let entries = overviews.iter().enumerate().flat_map(|(trace, overview)| {
        overview.metadata.iter().map(move |(key, value)| ((trace, value), key))
    });
    let (mut lines, mut build_options) = (String::new(), 0);
    for (key, declarations) in groups(entries) {
        let mut values = groups(declarations.into_iter());
        values.iter_mut().for_each(|(_, traces)| traces.dedup());
        let is_everywhere = |traces: &[usize]| traces.len() == overviews.len();
        if is_build_option(key) && values.iter().all(|(_, traces)| is_everywhere(traces)) {
            build_options += 1;
            continue;
        }
        let value = |(value, traces): &(_, Vec<_>)| match is_everywhere(traces) {
            true => format!("{value:?}"),
            false => format!("{value:?} ({})", names.several(traces)),
        };
        let mut parts: Vec<_> = values.iter().take(VARIANTS_LISTED).map(value).collect();
        if values.len() > VARIANTS_LISTED {
            parts.push(format!("and {}", counted(values.len() - VARIANTS_LISTED, "other value")));
        }
        lines += &format!("  {key:?}: {}\n", parts.join(", "));
    }
    metadata_list(lines, build_options)
}

fn checks(overviews: &[Overview], names: &TraceNames) -> String {
    let passed = overviews.iter().filter(|it| it.check_failure.is_none()).count();
    let failures = remarks(overviews, names, |it| it.check_failure.clone());
    format!("{failures}{passed} of {} traces pass their check\n", overviews.len())
}
