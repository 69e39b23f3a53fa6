//! Sorts the rows of a table, and hides those that the user does not want.

use super::combined::{Combined, nanoseconds};
use super::summary::{Row, RowId, RowKind};
use crate::common::non_negative;

#[derive(clap::Args)]
pub struct RowOptions {
    /// The order of the rows under each parent
    #[arg(long, value_enum, value_name = "KEY", default_value_t = SortKey::First)]
    sort: SortKey,
    /// Hide the rows that take less than this share of the time in every trace
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = non_negative)]
    pub min_share: f64,
    /// Hide the kernels, fences and copies that C++ Kokkos runs by itself
    #[arg(long)]
    hide_internal: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SortKey {
    /// In the order of their first runs
    First,
    /// The longest first, by the trace in which it is longest
    Time,
    /// The most runs first
    Count,
    /// By label
    Name,
    /// First the row whose greatest time is furthest above its mean over the traces
    Imbalance,
}

/// The rows to print.
pub struct Selection {
    /// The index and the depth of each row. A row is followed by those nested in it.
    pub shown: Vec<(usize, usize)>,
    pub hidden_small: usize,
    pub hidden_internal: usize,
}

/// What the options ask of a row. Over several traces, each figure is the greatest.
struct Candidate<'a> {
    id: &'a RowId,
    nanoseconds: f64,
    above_mean: f64,
    count: u64,
    share: f64,
    is_unfinished: bool,
}

impl RowOptions {
    pub fn select(&self, rows: &[Row]) -> Selection {
        let candidates = rows.iter().map(|row| Candidate {
            id: &row.id,
            nanoseconds: nanoseconds(row.time()) as f64,
            above_mean: 0.0,
            count: row.count(),
            share: row.share,
            is_unfinished: row.unfinished.count() > 0,
        });
        self.select_from(&candidates.collect::<Vec<_>>())
    }

    pub fn select_combined(&self, combined: &Combined) -> Selection {
        let candidates = combined.rows.iter().map(|row| {
            let time = combined.spread(&row.time);
            Candidate {
                id: &row.id,
                nanoseconds: time.max as f64,
                above_mean: time.max as f64 - time.mean,
                count: combined.spread(&row.count).max,
                share: row.greatest_share,
                is_unfinished: row.unfinished > 0,
            }
        });
        self.select_from(&candidates.collect::<Vec<_>>())
    }

    fn select_from(&self, rows: &[Candidate<'_>]) -> Selection {
        let mut selection = Selection { shown: Vec::new(), hidden_small: 0, hidden_internal: 0 };
        // The shown children of each row, and then the shown roots. Going backwards meets a row's
        // children before the row.
        let mut children = vec![Vec::new(); rows.len() + 1];
        for (index, row) in rows.iter().enumerate().rev() {
            // An unfinished row is where the program crashed or hung.
            let may_hide = children[index].is_empty() && !row.is_unfinished;
            if may_hide && self.hide_internal && row.id.is_internal() {
                selection.hidden_internal += 1;
            } else if may_hide && row.share * 100.0 < self.min_share {
                selection.hidden_small += 1;
            } else {
                children[row.id.parent.unwrap_or(rows.len())].push(index);
            }
        }
        children.iter_mut().for_each(|siblings| self.sort(siblings, rows));
        let mut pending: Vec<_> = children[rows.len()].iter().rev().map(|&it| (it, 0)).collect();
        while let Some((index, depth)) = pending.pop() {
            selection.shown.push((index, depth));
            pending.extend(children[index].iter().rev().map(|&child| (child, depth + 1)));
        }
        selection
    }

    fn sort(&self, siblings: &mut [usize], rows: &[Candidate<'_>]) {
        // Later sorts are stable, so ties stay in the order of their first runs.
        siblings.sort_unstable();
        let mut by_greatest = |figure: fn(&Candidate<'_>) -> f64| {
            siblings.sort_by(|&a, &b| figure(&rows[b]).total_cmp(&figure(&rows[a])));
        };
        match self.sort {
            SortKey::First => {}
            SortKey::Time => by_greatest(|row| row.nanoseconds),
            SortKey::Count => by_greatest(|row| row.count as f64),
            SortKey::Imbalance => by_greatest(|row| row.above_mean),
            SortKey::Name => siblings.sort_by_cached_key(|&index| rows[index].id.name()),
        }
        siblings.sort_by_key(|&index| rows[index].id.kind == RowKind::Section);
    }
}
