//! The layout of a profile's table, which `wakeline show` uses too.

use std::fmt;
use std::time::Duration;

use super::timing::Timing;
use crate::tuning::{DEEPEST_INDENT, WIDEST_PROFILE_NAME};

/// The headings of [`run_cells`].
pub const RUN_HEADINGS: [&str; 7] = ["count", "total", "mean", "min", "max", "share", "copied"];

/// A column is at least as wide as the longest time or size, so that tables line up with each other.
const NARROWEST_COLUMN: usize = 10;

/// A column of names, and columns of figures that are aligned to the right.
pub struct Table {
    lines: Vec<(String, Vec<String>)>,
}

impl Table {
    /// A table with this first line.
    pub fn new(title: &str, headings: &[&str]) -> Self {
        Self { lines: vec![(title.into(), headings.iter().map(|&it| it.into()).collect())] }
    }

    /// Adds a line.
    pub fn push(&mut self, name: String, cells: Vec<String>) {
        self.lines.push((name, cells));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.lines.iter().map(|(name, _)| name.chars().count());
        let name_width = names.filter(|&width| width <= WIDEST_PROFILE_NAME).max().unwrap_or(0);
        let mut widths = Vec::new();
        for (_, cells) in &self.lines {
            widths.resize(widths.len().max(cells.len()), NARROWEST_COLUMN);
            widths.iter_mut().zip(cells).for_each(|(width, it)| *width = it.len().max(*width));
        }
        for (name, cells) in &self.lines {
            let cells = cells.iter().zip(&widths).map(|(cell, width)| format!(" {cell:>width$}"));
            let cells: String = cells.collect();
            match name.chars().count() {
                ..=WIDEST_PROFILE_NAME => writeln!(f, "{name:name_width$}{}", cells.trim_end()),
                _ => writeln!(f, "{name}\n{:name_width$}{}", "", cells.trim_end()),
            }?;
        }
        Ok(())
    }
}

/// The name of a row in a tree, such as `for "axpy"`. Control characters in `label` are escaped.
pub fn row_name(depth: usize, kind: impl fmt::Display, label: &str) -> String {
    format!("{}{kind} {label:?}", "  ".repeat(depth.min(DEEPEST_INDENT)))
}

/// The figures of a row. Unfinished runs are in the count and the total. They are not in the mean,
/// the least and the greatest, since their full length is unknown.
pub fn run_cells(
    ended: Timing,
    unfinished: Timing,
    share: f64,
    copied: Option<u64>,
) -> Vec<String> {
    let all = ended.merged(unfinished);
    let of_ended = |duration| if ended.count() == 0 { "-".into() } else { time(duration) };
    let mut cells = vec![all.count().to_string(), time(all.total())];
    cells.extend([ended.mean(), ended.min(), ended.max()].map(of_ended));
    cells.extend([percent(share), copied.map(size).unwrap_or_default()]);
    cells.extend(unfinished_cell(unfinished.count()));
    cells
}

/// The remark after a row that has `count` unfinished runs.
pub fn unfinished_cell(count: u64) -> Option<String> {
    (count > 0).then(|| format!("({count} unfinished)"))
}

/// A fraction, such as `12.5%`.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

/// A duration, such as `1.50 ms`.
pub fn time(duration: Duration) -> String {
    scaled(duration.as_nanos() as f64, 1000.0, &["ns", "us", "ms", "s"])
}

/// A number of bytes, such as `1.50 KiB`.
pub fn size(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= step && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    format!("{value:.*} {}", if unit == 0 { 0 } else { 2 }, units[unit])
}
