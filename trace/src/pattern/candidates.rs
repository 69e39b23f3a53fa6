//! Answers the search's one question: which is the next event that a step could match, given the
//! values that its captures must have?
//!
//! The first few hits are simply tried in turn. If none fits, all hits of the leaf are indexed by
//! id, and from then on each answer is one look-up. That keeps a search with captures linear.

use std::ops::Range;

use wakeline_core::internal::{Bindings, Probe, growth};

use super::merged::Merged;
use super::scanner::Scanner;
use super::syntax::{Definition, Step};
use super::table::{MatchTable, UNBOUND};
use crate::tuning::{
    BASE_BUDGET, COMPARISONS_PER_MOVE, MOVES_PER_TEST, ROWS_BEFORE_INDEXING, ROWS_PER_BATCH,
};

/// The work budget has run out.
pub(super) struct OutOfBudget;

/// An event that a leaf accepts.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub position: usize,
    leaf: u32,
    row: u32,
}

/// What a look-up does about the events that a trigger of `for_every!` already owns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owned {
    /// Treats them as free.
    Ignore,
    /// Skips them, and stores shortcuts past them. The caller never frees an owned event.
    SkipAndRemember,
    /// Skips them.
    Skip,
}

/// The hits of all leaves, and the work budget of one assertion.
pub(super) struct Candidates<'a> {
    pub scanner: &'a dyn Scanner,
    /// If set, the events are those of the subject with missing ones put back.
    merged: Option<&'a Merged<'a>>,
    pub definition: &'a Definition<'a>,
    /// The number of events.
    pub len: usize,
    /// For each event, one more than the position of the trigger that owns it, or 0 if it is free.
    pub owners: Vec<u32>,
    /// The moves made so far.
    pub spent: u64,
    pub budget: u64,
    tables: Vec<MatchTable>,
    bindings: Bindings,
}

impl<'a> Candidates<'a> {
    pub fn new(scanner: &'a dyn Scanner, merged: Option<&'a Merged<'a>>) -> Self {
        let (definition, leaves) = (scanner.definition(), scanner.leaves());
        let len = merged.map_or(scanner.count(), Merged::len);
        assert!(len < UNBOUND as usize, "an assertion takes fewer than 2^32 events");
        definition.captures.iter().for_each(|capture| capture.forget_values());
        let tests = len as u64 * (leaves as u64 + 1);
        let budget = definition.budget.unwrap_or(BASE_BUDGET + MOVES_PER_TEST * tests);
        let tables = (0..leaves).map(|_| MatchTable::default()).collect();
        let (owners, spent, bindings) = Default::default();
        Self { scanner, merged, definition, len, owners, spent, budget, tables, bindings }
    }

    #[inline]
    pub fn spend(&mut self, moves: u64) -> Result<(), OutOfBudget> {
        self.spent += moves;
        if self.spent > self.budget { Err(OutOfBudget) } else { Ok(()) }
    }

    /// The ids that `hit` gives the captures of its step.
    #[inline]
    pub fn ids(&self, step: &Step, hit: Hit) -> &[u32] {
        self.tables[hit.leaf as usize].row(hit.row as usize, step.captures.len())
    }

    /// The first event in `range` that `leaf` accepts with the `wanted` ids, of which there is one
    /// for each capture of the step. The step's guard is not evaluated.
    #[inline]
    pub fn next(
        &mut self,
        step: &Step,
        leaf: usize,
        range: Range<usize>,
        wanted: &[u32],
        owned: Owned,
    ) -> Result<Option<Hit>, OutOfBudget> {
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
                    let is_free = owned == Owned::Ignore || self.owners[position] == 0;
                    if is_free && table.fits(row, wanted) {
                        return Ok(Some(Hit { position, leaf: leaf as u32, row: row as u32 }));
                    }
                    tried += 1;
                }
                row += 1;
            }
            self.index(step, leaf)?;
        }
        self.look_up(leaf, range, wanted, owned)
    }

    /// Adds a batch of rows for the next hits before the position `end`. Returns whether there were
    /// any. Batches start small, since the first hit is often all that is needed.
    fn grow(&mut self, step: &Step, leaf: usize, end: usize) -> Result<bool, OutOfBudget> {
        let MatchTable { scanned, positions, ids, .. } = &mut self.tables[leaf];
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
            for &slot in step.captures {
                let capture = &*self.definition.captures[slot];
                growth::push(ids, step.bound_id(&self.bindings, slot, capture));
            }
        }
        if positions.len() == known {
            return Ok(false);
        }
        let assign_ids = |(column, &capture): (usize, &usize)| {
            self.definition.captures[capture].assign_ids(&mut ids[known * width + column..], width)
        };
        let comparisons: u64 = step.captures.iter().enumerate().map(assign_ids).sum();
        self.spend(comparisons / COMPARISONS_PER_MOVE).map(|()| true)
    }

    /// Tests all remaining events, and indexes the rows. Existing rows keep their numbers, since a
    /// `Hit` refers to its row.
    #[cold]
    fn index(&mut self, step: &Step, leaf: usize) -> Result<(), OutOfBudget> {
        while self.grow(step, leaf, self.len)? {}
        let table = &mut self.tables[leaf];
        let (later, skipped) = (table.positions.len(), table.scanned.start);
        table.scanned = 0..0;
        while self.grow(step, leaf, skipped)? {}
        self.tables[leaf].build_indices(step.captures.len(), later);
        Ok(())
    }

    /// Does the job of `next` with the indices.
    fn look_up(
        &mut self,
        leaf: usize,
        range: Range<usize>,
        wanted: &[u32],
        owned: Owned,
    ) -> Result<Option<Hit>, OutOfBudget> {
        let table = &mut self.tables[leaf];
        let (column, mut places) = table.narrowest(wanted, range.start);
        let (mut found, mut moves) = (None, 0);
        // The previous place, if its event is owned.
        let mut previous_owned = None;
        while let Some(place) = places.next() {
            let row = table.indices[column].rows[place];
            let position = table.positions[row as usize] as usize;
            if position >= range.end {
                break;
            } else if owned == Owned::Ignore || self.owners[position] == 0 {
                if table.fits(row as usize, wanted) {
                    found = Some(Hit { position, leaf: leaf as u32, row });
                    break;
                }
                previous_owned = None;
            } else if owned == Owned::SkipAndRemember {
                let skips = &mut table.indices[column].skips;
                places.start = places.start.max(skips[place] as usize);
                // This is path splitting, as in union-find: each walk halves the length of the
                // next.
                if let Some(previous) = previous_owned.replace(place) {
                    skips[previous] = places.start as u32;
                }
            }
            moves += 1;
        }
        self.spend(moves).map(|()| found)
    }

    /// All events that `step` matches by itself, guard included, in order. Where several leaves
    /// match an event, the hit is that of the first.
    pub fn occurrences(&mut self, step: &Step) -> Result<Vec<Hit>, OutOfBudget> {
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
                let is_new = hits.last().is_none_or(|last: &Hit| last.position < hit.position);
                let id_of = |read| column(read).map_or(UNBOUND, |column| ids[column]);
                if is_new && self.definition.guard_holds(step, id_of) {
                    growth::push(&mut hits, hit);
                }
            }
            hits.extend(earlier);
        }
        Ok(hits)
    }
}
