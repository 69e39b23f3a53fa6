//! Prints one trace for a person. Text from the trace is quoted, which escapes control characters.

use wakeline::__private::Peak;
use wakeline::__private::profile_table::*;

use super::select::{RowOptions, Selection};
use super::summary::{Overview, Summary, TraceProfile};
use crate::common::counted;

/// How many labels are listed for each peak.
const LABELS_AT_PEAK: usize = 10;

pub fn of_trace(Summary { overview, profile }: &Summary, options: &RowOptions) -> String {
    let Overview { path, process, events, .. } = overview;
    let mut title = format!("{path:?}: {} from {:?}", counted(*events, "event"), process.name);
    title += &format!(", process {}", process.id);
    title.extend(process.rank.map(|rank| format!(", rank {rank}")));
    title.extend(loss(overview).map(|loss| format!("; the trace {loss}")));

    let mut paragraphs = vec![title + "\n"];
    match profile {
        Ok(profile) => {
            paragraphs.push(table(profile, options));
            paragraphs.extend(profile.peaks.iter().map(|peak| live_at_peak(peak, "")));
        }
        Err(reason) => paragraphs.push(format!("{reason}\n")),
    }
    let (build_options, facts): (Vec<_>, _) =
        overview.metadata.iter().partition(|it| is_build_option(&it.0));
    let lines = facts.iter().map(|(key, value)| format!("  {key:?}: {value:?}\n"));
    paragraphs.push(metadata_list(lines.collect(), build_options.len()));
    let check = overview.check_failure.as_deref().unwrap_or("the trace passes its check");
    paragraphs.push(format!("{check}\n"));
    join_paragraphs(paragraphs)
}

/// What the trace lacks, as the rest of a sentence about it.
pub fn loss(overview: &Overview) -> Option<String> {
    let mut text = (overview.loss != Default::default()).then(|| overview.loss.to_string())?;
    if let Some(journal) = &overview.missing_journal {
        text += &format!("; its last events may be in its journal, which was {journal:?}");
    }
    Some(text)
}

fn table(profile: &TraceProfile, options: &RowOptions) -> String {
    let selection = options.select(&profile.rows);
    let mut table = Table::new("", &RUN_HEADINGS);
    for &(index, depth) in &selection.shown {
        let row = &profile.rows[index];
        let copied = row.id.is_copy().then_some(row.bytes);
        let cells = run_cells(row.ended, row.unfinished, row.share, copied);
        table.push(row_name(depth, row.id.kind, &row.id.name()), cells);
    }
    let mut text = format!("{table}total {}", time(profile.total));
    text += &format!(", {} copied", size(profile.bytes_copied));
    for Peak { space, bytes, .. } in &profile.peaks {
        text += &format!(", peak of {} in {space:?}", size(*bytes));
    }
    text + "\n" + &hidden_rows(&selection, options)
}

/// A line that counts the hidden rows, if there are any.
pub fn hidden_rows(selection: &Selection, options: &RowOptions) -> String {
    let reasons = [
        (selection.hidden_small, format!("below {}%", options.min_share)),
        (selection.hidden_internal, "internal to Kokkos".into()),
    ];
    let reasons = reasons.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> =
        reasons.map(|(count, why)| format!("{} {why}", counted(*count, "row"))).collect();
    if parts.is_empty() { String::new() } else { format!("hidden: {}\n", parts.join(", ")) }
}

/// `place` follows the name of the space in the title.
pub fn live_at_peak(peak: &Peak, place: &str) -> String {
    if peak.live.is_empty() {
        return String::new();
    }
    let title = format!("live at the peak of {:?}{place}", peak.space);
    let mut table = Table::new(&title, &["blocks", "size", "share"]);
    let mut push = |name, count: u64, bytes: u64| {
        let share = percent(bytes as f64 / peak.bytes as f64);
        table.push(name, vec![count.to_string(), size(bytes), share]);
    };
    let (listed, rest) = peak.live.split_at(peak.live.len().min(LABELS_AT_PEAK));
    listed.iter().for_each(|it| push(format!("  {:?}", it.label), it.count, it.bytes));
    if !rest.is_empty() {
        let bytes = rest.iter().map(|it| it.bytes).fold(0, u64::saturating_add);
        let name = format!("  {}", counted(rest.len(), "other label"));
        push(name, rest.iter().map(|it| it.count).sum(), bytes);
    }
    table.to_string()
}

/// Whether this key of metadata is one of the dozens in which Kokkos says how it was built. They would
/// bury the program's own.
pub fn is_build_option(key: &str) -> bool {
    key.starts_with("KOKKOS_")
}

/// `lines` under their heading, and how many build options are not among them.
pub fn metadata_list(mut lines: String, build_options: usize) -> String {
    if build_options > 0 {
        lines += &format!("  {} of Kokkos; see --json\n", counted(build_options, "build option"));
    }
    if lines.is_empty() { lines } else { format!("metadata\n{lines}") }
}

/// Puts a blank line between the paragraphs that are not empty. Each ends with a line break.
pub fn join_paragraphs(mut paragraphs: Vec<String>) -> String {
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}
