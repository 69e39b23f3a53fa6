//! Prints traces as JSON. `docs/commands.md` defines the shape.
//!
//! A new key keeps the version. Removing a key or changing its meaning takes a new one.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use wakeline::__private::Peak;

use super::combined::{Combined, Tally, nanoseconds};
use super::select::{RowOptions, Selection};
use super::summary::{Overview, RowId, Summary};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document {
    format: &'static str,
    version: u32,
    traces: Vec<TraceEntry>,
    combined: Option<Value>,
}

#[derive(Serialize)]
struct TraceEntry {
    #[serde(flatten)]
    overview: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<Box<RawValue>>,
}

/// `profiles` is empty, or has the result of [`of_profile`] for each trace.
pub fn document(
    overviews: &[Overview],
    profiles: Vec<Box<RawValue>>,
    combined: &Combined,
    options: &RowOptions,
) -> serde_json::Result<String> {
    let mut profiles = profiles.into_iter();
    let entry = |overview| TraceEntry { overview: of_overview(overview), profile: profiles.next() };
    let traces = overviews.iter().map(entry).collect();
    let combined = (combined.trace_count() > 0).then(|| of_combined(combined, options));
    let document = Document { format: "wakeline-profile", version: VERSION, traces, combined };
    Ok(escape_controls(&serde_json::to_string(&document)?) + "\n")
}

/// JSON lets DEL and the controls from U+0080 stand in a string, and terminals obey some of them.
fn escape_controls(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for char in json.chars() {
        match char.is_control() {
            true => text += &format!("\\u{:04x}", u32::from(char)),
            false => text.push(char),
        }
    }
    text
}

fn of_overview(overview: &Overview) -> Value {
    let entry = |(key, value): &(String, String)| json!({ "key": key, "value": value });
    json!({
        "path": overview.path.to_string_lossy(),
        "program": overview.process.name,
        "process_id": overview.process.id,
        "rank": overview.process.rank,
        "events": overview.events,
        "events_lost_before": overview.loss.before,
        "cut_short": overview.loss.cut_short,
        "metadata": Value::from_iter(overview.metadata.iter().map(entry)),
        "check_failure": overview.check_failure,
    })
}

/// Null if the trace has no times. It is kept until the end, and as text it takes far less memory
/// than as a `Value`.
pub fn of_profile(summary: &Summary, options: &RowOptions) -> serde_json::Result<Box<RawValue>> {
    let Ok(profile) = &summary.profile else { return to_raw_value(&Value::Null) };
    let mut value = of_rows(&options.select(&profile.rows), |index| {
        let row = &profile.rows[index];
        let of_ended = |duration| (row.ended.count() > 0).then(|| nanoseconds(duration));
        let figures = json!({
            "count": row.count(),
            "unfinished": row.unfinished.count(),
            "time_ns": nanoseconds(row.time()),
            "mean_run_ns": of_ended(row.ended.mean()),
            "min_run_ns": of_ended(row.ended.min()),
            "max_run_ns": of_ended(row.ended.max()),
            "share": row.share,
            "bytes_copied": row.bytes,
        });
        (&row.id, figures)
    });
    value["time_ns"] = nanoseconds(profile.total).into();
    value["bytes_copied"] = profile.bytes_copied.into();
    value["memory"] = profile.peaks.iter().map(|peak| of_peak(peak, peak.bytes.into())).collect();
    to_raw_value(&value)
}

fn of_combined(combined: &Combined, options: &RowOptions) -> Value {
    let spread = |tally: &Tally| {
        let spread = combined.spread(tally);
        json!({
            "traces": spread.traces,
            "min": spread.min,
            "mean": spread.mean,
            "max": spread.max,
            "min_trace": spread.min_trace,
            "max_trace": spread.max_trace,
            "imbalance": spread.imbalance(),
        })
    };
    let mut value = of_rows(&options.select_combined(combined), |index| {
        let row = &combined.rows[index];
        let figures = json!({
            "count": spread(&row.count),
            "unfinished": row.unfinished,
            "time_ns": spread(&row.time),
            "share": combined.share(row),
            "bytes_copied": spread(&row.bytes),
        });
        (&row.id, figures)
    });
    value["time_ns"] = spread(&combined.total);
    value["bytes_copied"] = spread(&combined.bytes_copied);
    value["memory"] =
        combined.spaces.values().map(|it| of_peak(&it.greatest, spread(&it.peak))).collect();
    value
}

/// The rows are a flat list, since JSON readers limit nesting and regions can nest without limit.
fn of_rows<'a>(selection: &Selection, row: impl Fn(usize) -> (&'a RowId, Value)) -> Value {
    let rows = selection.shown.iter().map(|&(index, depth)| {
        let (id, mut value) = row(index);
        value["depth"] = depth.into();
        value["kind"] = id.kind.to_string().into();
        value["label"] = id.label.as_str().into();
        value["name"] = id.name().into();
        value["internal"] = id.is_internal().into();
        value
    });
    let hidden = json!({ "small": selection.hidden_small, "internal": selection.hidden_internal });
    Value::from_iter([("rows", rows.collect()), ("hidden_rows", hidden)])
}

fn of_peak(peak: &Peak, peak_bytes: Value) -> Value {
    let live = peak.live.iter();
    let live =
        live.map(|it| json!({ "label": it.label.as_str(), "blocks": it.count, "bytes": it.bytes }));
    json!({ "space": peak.space.as_str(), "peak_bytes": peak_bytes, "live": Value::from_iter(live) })
}
