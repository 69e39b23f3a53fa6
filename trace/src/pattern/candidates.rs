//! Answers the search's one question: which is the next event that a step could take?

use std::ops::Range;

use wakeline_core::internal::{Bindings, Probe, growth};

use super::merged::Merged;
use super::scanner::Scanner;
use super::syntax::{Parts, Step};
use super::table::{Table, UNBOUND};
use crate::tuning::{
    BASE_BUDGET, COMPARISONS_PER_MOVE, MOVES_PER_TEST, ROWS_BEFORE_INDEXING, ROWS_PER_BATCH,
};

/// The work budget has run out.
pub(super) struct Exhausted;

/// An event that a leaf accepts.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub position: usize,
    leaf: u32,
    row: u32,
}

/// What a lookup does about events that a trigger of `for_every!` has taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Taken {
    Ignore,
    /// Passes over them, and may remember that: no event will be given back.
    SkipForGood,
    Skip,
}

pub(super) struct Candidates<'a> {
    pub scanner: &'a dyn Scanner,
    merged: Option<&'a Merged<'a>>,
    pub parts: &'a Parts<'a>,
    pub len: usize,
    /// For each event, the position of the trigger that took it, plus one; or 0.
    pub owners: Vec<u32>,
    pub spent: u64,
    pub budget: u64,
    tables: Vec<Table>,
    bindings: Bindings,
}

impl<'a> Candidates<'a> {
    pub fn new(scanner: &'a dyn Scanner, merged: Option<&'a Merged<'a>>) -> Self {
        let (parts, leaves) = (scanner.parts(), scanner.leaves());
        let len = merged.map_or(scanner.count(), Merged::len);
        assert!(len < UNBOUND as usize, "an assertion takes fewer than 2^32 events");
        parts.variables.iter().for_each(|variable| variable.forget_values());
        let tests = len as u64 * (leaves as u64 + 1);
        let budget = parts.budget.unwrap_or(BASE_BUDGET + MOVES_PER_TEST * tests);
        let tables = (0..leaves).map(|_| Table::default()).collect();
        let (owners, spent, bindings) = Default::default();
        Self { scanner, merged, parts, len, owners, spent, budget, tables, bindings }
    }

    #[inline]
    pub fn spend(&mut self, moves: u64) -> Result<(), Exhausted> {
        self.spent += moves;
        if self.spent > self.budget { Err(Exhausted) } else { Ok(()) }
    }

    /// The ids that `hit` gives the captures of its step.
    #[inline]
    pub fn ids(&self, step: &Step, hit: Hit) -> &[u32] {
        self.tables[hit.leaf as usize].row(hit.row as usize, step.captures.len())
    }

    /// The first event in `range` that `leaf` accepts with the `wanted` ids. Guards are not asked.
    #[inline]
    pub fn next(
        &mut self,
        step: &Step,
        leaf: usize,
        range: Range<usize>,
        wanted: &[u32],
        taken: Taken,
    ) -> Result<Option<Hit>, Exhausted> {
        let table = &mut self.tables[leaf];
        if table.indices.is_empty() {
            if table.scanned.is_empty() {
                table.scanned = range.start..range.start;
            }
            // The answer is usually among the next few rows.
            let (mut row, mut tried) = (table.seek(range.start), 0);
            while tried < ROWS_BEFORE_INDEXING && range.start >= self.tables[leaf].scanned.start {
                if row == self.tables[leaf].positions.len() && !self.grow(step, leaf, range.end)? {
                    return Ok(None);
                }
                let table = &self.tables[leaf];
                let position = table.positions[row] as usize;
                if position >= range.end {
                    return Ok(None);
                }
                if position >= range.start {
                    if table.fits(row, wanted)
                        && (taken == Taken::Ignore || self.owners[position] == 0)
                    {
                        return Ok(Some(Hit { position, leaf: leaf as u32, row: row as u32 }));
                    }
                    tried += 1;
                }
                row += 1;
            }
            self.index(step, leaf)?;
        }
        self.look_up(leaf, range, wanted, taken)
    }

    /// Adds the next rows, if there are any before the event `end`.
    fn grow(&mut self, step: &Step, leaf: usize, end: usize) -> Result<bool, Exhausted> {
        let Table { scanned, positions, ids, .. } = &mut self.tables[leaf];
        let (known, width) = (positions.len(), step.captures.len());
        for _ in 0..known.clamp(1, ROWS_PER_BATCH) {
            let bindings = (width > 0).then_some(&mut self.bindings);
            let probe = &mut Probe { bindings, explanation: None };
            let found = match self.merged {
                None => self.scanner.find(leaf, scanned.end..end, probe),
                Some(merged) => merged.find(leaf, scanned.end..end, probe),
            };
            let Some(position) = found else {
                scanned.end = scanned.end.max(end);
                break;
            };
            scanned.end = position + 1;
            growth::push(positions, position as u32);
            for &capture in step.captures {
                let Some(id) = self.bindings.get(capture) else {
                    let name = self.parts.variables[capture].name();
                    panic!("`{}` is given `?{name}` but matches no field with it", step.source);
                };
                growth::push(ids, id);
            }
        }
        if positions.len() == known {
            return Ok(false);
        }
        let settle = |(column, &capture): (usize, &usize)| {
            self.parts.variables[capture].settle(&mut ids[known * width + column..], width)
        };
        let comparisons: u64 = step.captures.iter().enumerate().map(settle).sum();
        self.spend(comparisons / COMPARISONS_PER_MOVE).map(|()| true)
    }

    /// Tests every event, and indexes the rows. Rows keep their numbers, since hits hold them.
    #[cold]
    fn index(&mut self, step: &Step, leaf: usize) -> Result<(), Exhausted> {
        while self.grow(step, leaf, self.len)? {}
        let table = &mut self.tables[leaf];
        let (later, skipped) = (table.positions.len(), table.scanned.start);
        table.scanned = 0..0;
        while self.grow(step, leaf, skipped)? {}
        self.tables[leaf].build_indices(step.captures.len(), later);
        Ok(())
    }

    fn look_up(
        &mut self,
        leaf: usize,
        range: Range<usize>,
        wanted: &[u32],
        taken: Taken,
    ) -> Result<Option<Hit>, Exhausted> {
        let table = &mut self.tables[leaf];
        let (column, mut places) = table.narrowest(wanted, range.start);
        let (mut found, mut moves) = (None, 0);
        // The last place, if its event was taken.
        let mut run = None;
        while let Some(place) = places.next() {
            let row = table.indices[column].rows[place];
            let position = table.positions[row as usize] as usize;
            if position >= range.end {
                break;
            } else if taken == Taken::Ignore || self.owners[position] == 0 {
                if table.fits(row as usize, wanted) {
                    found = Some(Hit { position, leaf: leaf as u32, row });
                    break;
                }
                run = None;
            } else if taken == Taken::SkipForGood {
                let skips = &mut table.indices[column].skips;
                places.start = places.start.max(skips[place] as usize);
                // Path splitting, as in union-find: each walk halves the next one.
                if let Some(previous) = run.replace(place) {
                    skips[previous] = places.start as u32;
                }
            }
            moves += 1;
        }
        self.spend(moves).map(|()| found)
    }

    /// Each event that `step` matches by itself, in order, by the first alternative that fits.
    pub fn occurrences(&mut self, step: &Step) -> Result<Vec<Hit>, Exhausted> {
        let column = |read: usize| step.captures.iter().position(|&c| c == step.reads[read]);
        let mut hits = Vec::new();
        for &leaf in step.leaves {
            while self.grow(step, leaf, self.len)? {}
            let mut earlier = std::mem::take(&mut hits).into_iter().peekable();
            let table = &self.tables[leaf];
            for (row, &position) in table.positions.iter().enumerate() {
                let hit = Hit { position: position as usize, leaf: leaf as u32, row: row as u32 };
                while let Some(known) = earlier.next_if(|it: &Hit| it.position <= hit.position) {
                    hits.push(known);
                }
                let ids = table.row(row, step.captures.len());
                if hits.last().is_none_or(|last: &Hit| last.position < hit.position)
                    && self.parts.guard_holds(step, |read| column(read).map_or(UNBOUND, |c| ids[c]))
                {
                    growth::push(&mut hits, hit);
                }
            }
            hits.extend(earlier);
        }
        Ok(hits)
    }
}
