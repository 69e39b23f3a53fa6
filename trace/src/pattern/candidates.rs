//! Answers the search's one question: which is the next event that a step could match, given the
//! values that its captures must have?
//!
//! The first few hits are simply tried in turn. If none fits, all hits of the leaf are indexed by the captures
//! that have values, and from then on each answer is one look-up. That keeps a search with captures linear.

use std::ops::Range;

use wakeline_core::internal::{Bindings, Probe, growth};

use super::index::RowIndex;
use super::marks::{Mark, Marks};
use super::maxima::Maxima;
use super::merged::Merged;
use super::scanner::Scanner;
use super::staircases::Staircases;
use super::syntax::{Definition, Step};
use super::table::{ANY, MatchTable, UNBOUND};
use super::times::Times;
use super::work::{OutOfBudget, Work};
use crate::ambiguity::{self, Part};
use crate::tuning::{COMPARISONS_PER_MOVE, ROWS_BEFORE_INDEXING, ROWS_PER_BATCH};

/// An event that a leaf accepts.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub position: usize,
    pub leaf: u32,
    pub row: u32,
}

/// What a look-up asks for.
#[derive(Clone, Copy)]
pub(super) struct Query<'q> {
    pub step: &'q Step,
    pub leaf: usize,
    /// For each capture of the step, the id that it must have, or `UNBOUND`.
    pub wanted: &'q [u32],
    /// The events to pass over.
    pub skipped: Option<Mark>,
    /// A hit must reach both. If there is only one, it is the first.
    pub thresholds: [Option<Threshold>; 2],
}

impl<'q> Query<'q> {
    #[inline]
    pub fn plain(step: &'q Step, leaf: usize, wanted: &'q [u32]) -> Self {
        Self { step, leaf, wanted, skipped: None, thresholds: [None; 2] }
    }
}

/// A comparison of a guard, of which one side has a value already.
#[derive(Clone, Copy)]
pub(super) struct Threshold {
    /// The index of the comparison, the side of it that the hit supplies, and that side's column.
    pub source: [usize; 3],
    /// The least [key](Candidates::key) of that side that can satisfy it.
    pub least: u64,
}

#[derive(Default)]
struct LeafHits {
    table: MatchTable,
    indices: Vec<Index>,
    bindings: Bindings,
}

struct Index {
    rows: RowIndex,
    /// For each [`Mark`] and each marked place: an epoch, and a later place with no free event in between.
    skips: [Vec<[u32; 2]>; 2],
    maxima: Vec<([usize; 3], Maxima)>,
    staircases: Vec<([[usize; 3]; 2], Staircases)>,
}

/// The hits of all leaves, and the work of one assertion.
pub(super) struct Candidates<'a> {
    pub scanner: &'a dyn Scanner,
    /// If set, the events are those of the subject with missing ones put back.
    merged: Option<&'a Merged<'a>>,
    pub definition: &'a Definition<'a>,
    /// The number of events.
    pub len: usize,
    pub marks: [Marks; 2],
    pub times: Times,
    pub work: Work,
    /// For each comparison, the keys of its two captures' values. It is empty until guards have often failed.
    keys: Vec<Option<[Vec<u64>; 2]>>,
    leaves: Vec<LeafHits>,
}

impl<'a> Candidates<'a> {
    pub fn new(scanner: &'a dyn Scanner, merged: Option<&'a Merged<'a>>) -> Self {
        let (definition, leaves) = (scanner.definition(), scanner.leaves());
        let len = merged.map_or(scanner.count(), Merged::len);
        assert!(len < ANY as usize, "an assertion takes fewer than 2^32 events");
        definition.captures.iter().for_each(|capture| capture.forget_values());
        let work = Work::new(definition, len, leaves);
        let times =
            if definition.durations.is_empty() { Times::default() } else { Times::of(scanner) };
        let (leaves, (marks, keys)) =
            ((0..leaves).map(|_| LeafHits::default()).collect(), Default::default());
        Self { scanner, merged, definition, len, marks, times, work, keys, leaves }
    }

    /// The same events, with nothing found yet.
    pub fn afresh(&self) -> Self {
        Self::new(self.scanner, self.merged)
    }

    /// The ids that `hit` gives the captures of its step.
    #[inline]
    pub fn ids(&self, hit: Hit) -> &[u32] {
        self.leaves[hit.leaf as usize].table.row(hit.row as usize)
    }

    pub fn table(&self, leaf: usize) -> &MatchTable {
        &self.leaves[leaf].table
    }

    #[inline]
    pub fn owners(&mut self) -> &mut Marks {
        &mut self.marks[Mark::Owned as usize]
    }

    /// The first event in `range` that fits the query. The step's guard is not evaluated.
    #[inline]
    pub fn next(
        &mut self,
        query: &Query<'_>,
        range: Range<usize>,
    ) -> Result<Option<Hit>, OutOfBudget> {
        let Query { step, leaf, wanted, skipped, thresholds } = *query;
        let LeafHits { table, indices, .. } = &mut self.leaves[leaf];
        if indices.is_empty()
            && thresholds[0].is_none()
            && table.earliest.is_none_or(|row| row == table.positions.len())
        {
            if table.scanned.is_empty() {
                table.scanned = range.start..range.start;
            }
            // The answer is usually among the next few rows.
            let (mut row, mut tried) = (table.seek(range.start), 0);
            while tried < ROWS_BEFORE_INDEXING
                && range.start >= self.leaves[leaf].table.scanned.start
            {
                if row == self.leaves[leaf].table.positions.len()
                    && !self.grow(step, leaf, range.end)?
                {
                    return Ok(None);
                }
                let table = &self.leaves[leaf].table;
                let position = table.positions[row] as usize;
                if position >= range.end {
                    return Ok(None);
                }
                if position >= range.start {
                    let is_free = skipped
                        .is_none_or(|mark| self.marks[mark as usize].owner(position).is_none());
                    if is_free && table.fits(row, wanted) {
                        return Ok(Some(Hit { position, leaf: leaf as u32, row: row as u32 }));
                    }
                    tried += 1;
                }
                row += 1;
            }
        }
        self.look_up(query, range)
    }

    /// Adds a batch of rows for the next hits before the position `end`. Returns whether there were
    /// any. Batches start small, since the first hit is often all that is needed.
    fn grow(&mut self, step: &Step, leaf: usize, end: usize) -> Result<bool, OutOfBudget> {
        let LeafHits { table: MatchTable { scanned, positions, ids, width, .. }, bindings, .. } =
            &mut self.leaves[leaf];
        let known = positions.len();
        *width = step.captures.len();
        ambiguity::enter(Part::Leaf(leaf));
        for _ in 0..if scanned.end < end { known.clamp(1, ROWS_PER_BATCH) } else { 0 } {
            let probe =
                &mut Probe { bindings: (*width > 0).then_some(bindings), explanation: None };
            let found = match self.merged {
                None => self.scanner.find(leaf, scanned.end..end, probe),
                Some(merged) => merged.find(leaf, scanned.end..end, probe),
            };
            let Some(position) = found else {
                scanned.end = end;
                break;
            };
            scanned.end = position + 1;
            growth::push(positions, position as u32);
            for &slot in step.captures {
                growth::push(ids, step.bound_id(bindings, slot, &*self.definition.captures[slot]));
            }
        }
        if positions.len() == known {
            return Ok(false);
        }
        for (column, &slot) in step.captures.iter().enumerate() {
            if ids[column] != ANY {
                let comparisons = self.definition.captures[slot]
                    .assign_ids(&mut ids[known * *width + column..], *width);
                self.work.spend_on_values(slot, comparisons / COMPARISONS_PER_MOVE)?;
            }
        }
        Ok(true)
    }

    /// Tests all remaining events. Existing rows keep their numbers, since a `Hit` refers to its row.
    #[cold]
    fn complete(&mut self, step: &Step, leaf: usize) -> Result<(), OutOfBudget> {
        if self.leaves[leaf].table.earliest.is_none() {
            while self.grow(step, leaf, self.len)? {}
            let table = &mut self.leaves[leaf].table;
            let (earliest, skipped) = (table.positions.len(), table.scanned.start);
            table.scanned = 0..0;
            while self.grow(step, leaf, skipped)? {}
            let table = &mut self.leaves[leaf].table;
            (table.scanned, table.earliest) = (0..self.len, Some(earliest));
        }
        Ok(())
    }

    pub fn complete_all(&mut self) -> Result<(), OutOfBudget> {
        for (step, _) in self.definition.syntax.written_steps() {
            step.leaves.iter().try_for_each(|&leaf| self.complete(step, leaf))?;
        }
        Ok(())
    }

    /// A captured key that keeps a step from matching any event, and a similar key that the events have.
    pub fn misspelt_key(&mut self) -> Option<(&'static str, String)> {
        self.leaves.iter().find(|it| it.bindings.similar_key.is_some())?;
        self.definition.syntax.written_steps().into_iter().find_map(|(step, _)| {
            let keys = step
                .leaves
                .iter()
                .find_map(|&leaf| self.leaves[leaf].bindings.similar_key.clone())?;
            self.hits(step, |_, _| true).ok()?.is_empty().then_some(*keys)
        })
    }

    /// Counts positions from the end, or from the start again. It must be the first thing that is done, or
    /// follow another `mirror`.
    pub fn mirror(&mut self) -> Result<(), OutOfBudget> {
        self.complete_all()?;
        for LeafHits { table, indices, .. } in &mut self.leaves {
            table
                .positions
                .iter_mut()
                .for_each(|position| *position = self.len as u32 - 1 - *position);
            table.positions.reverse();
            table.ids.reverse();
            table.ids.chunks_mut(table.width.max(1)).for_each(<[u32]>::reverse);
            indices.clear();
        }
        self.times.mirror();
        Ok(())
    }

    /// What `hit` is after a [`mirror`](Self::mirror).
    pub fn mirrored(&self, Hit { position, leaf, row }: Hit) -> Hit {
        let rows = self.leaves[leaf as usize].table.positions.len() as u32;
        Hit { position: self.len - 1 - position, leaf, row: rows - 1 - row }
    }

    /// The number of the leaf's index for these `wanted` ids.
    #[inline]
    fn index(&mut self, step: &Step, leaf: usize, wanted: &[u32]) -> Result<usize, OutOfBudget> {
        if self.leaves[leaf].indices.is_empty() {
            self.complete(step, leaf)?;
        }
        let LeafHits { table, indices, .. } = &mut self.leaves[leaf];
        let columns = table.key_columns(wanted);
        Ok(indices.iter().position(|index| index.rows.columns == columns).unwrap_or_else(|| {
            indices.push(Index {
                rows: RowIndex::new(table, columns),
                skips: Default::default(),
                maxima: Vec::new(),
                staircases: Vec::new(),
            });
            indices.len() - 1
        }))
    }

    /// That index, and its table.
    pub fn indexed(
        &mut self,
        query: &Query<'_>,
    ) -> Result<(&mut RowIndex, &MatchTable), OutOfBudget> {
        let number = self.index(query.step, query.leaf, query.wanted)?;
        let LeafHits { table, indices, .. } = &mut self.leaves[query.leaf];
        Ok((&mut indices[number].rows, table))
    }

    /// The hit in one row of a leaf's table.
    pub fn hit(&self, leaf: usize, row: u32) -> Hit {
        Hit {
            position: self.leaves[leaf].table.positions[row as usize] as usize,
            leaf: leaf as u32,
            row,
        }
    }

    /// Does the job of `next` with an index.
    fn look_up(
        &mut self,
        query: &Query<'_>,
        range: Range<usize>,
    ) -> Result<Option<Hit>, OutOfBudget> {
        let Query { step, leaf, wanted, skipped, thresholds } = *query;
        let number = self.index(step, leaf, wanted)?;
        let LeafHits { table, indices, .. } = &mut self.leaves[leaf];
        let Index { rows: index, skips, maxima, staircases } = &mut indices[number];
        let mut places = index.places(table, wanted, range.start);
        let keys_of = |[comparison, side, column]: [usize; 3]| {
            let key =
                |&row: &u32| key_in(&self.keys, comparison, side, table.row(row as usize)[column]);
            Vec::from_iter(index.rows.iter().map(key))
        };
        let (mut one, mut two) = (None, None);
        match thresholds {
            _ if places.is_empty() => return Ok(None),
            [Some(Threshold { source, least }), None] => {
                one = Some((
                    cached(maxima, source, || Maxima::new(keys_of(source), index.groups())),
                    least,
                ));
            }
            [Some(first), Some(second)] => {
                let sources = [first.source, second.source];
                two = Some((
                    cached(staircases, sources, || Staircases::new(sources.map(keys_of))),
                    [first.least, second.least],
                ));
            }
            [None, _] => {}
        }
        // The previous place, if its event is marked.
        let mut previous_marked = None;
        loop {
            let place = match (one, two) {
                (Some((maxima, least)), _) => maxima.first(places.clone(), least),
                (_, Some((staircases, least))) => staircases.first(places.clone(), least),
                (None, None) => places.clone().next(),
            };
            let Some(place) = place.filter(|&place| (index.positions[place] as usize) < range.end)
            else {
                return Ok(None);
            };
            let (position, row) = (index.positions[place] as usize, index.rows[place]);
            let is_next = std::mem::replace(&mut places.start, place + 1) == place;
            match skipped.filter(|&mark| self.marks[mark as usize].owner(position).is_some()) {
                None if wanted.len() <= u64::BITS as usize || table.fits(row as usize, wanted) => {
                    return Ok(Some(Hit { position, leaf: leaf as u32, row }));
                }
                None => previous_marked = None,
                Some(mark) => {
                    let (skips, epoch) =
                        (&mut skips[mark as usize], self.marks[mark as usize].epoch);
                    skips.resize(index.rows.len(), [0; 2]);
                    if skips[place][0] == epoch {
                        places.start = skips[place][1] as usize;
                    }
                    // This is path splitting, as in union-find: each walk halves the length of the next.
                    if let Some(previous) = previous_marked.replace(place).filter(|_| is_next) {
                        skips[previous] = [epoch, places.start as u32];
                    }
                }
            }
            self.work.spend(1)?;
        }
    }

    /// Makes the keys of all comparisons, once.
    pub fn make_keys(&mut self) -> Result<(), OutOfBudget> {
        if self.keys.len() < self.definition.comparisons.len() {
            self.complete_all()?;
            self.keys = self
                .definition
                .comparisons
                .iter()
                .map(|it| it.keys.as_ref().and_then(|keys| keys()))
                .collect();
        }
        Ok(())
    }

    #[inline]
    pub fn has_keys(&self, comparison: usize) -> bool {
        self.keys.get(comparison).is_some_and(Option::is_some)
    }

    /// The key of the value with this id on one side of a comparison. The greater a key is, the more values of
    /// the other side it satisfies the comparison with.
    #[inline]
    pub fn key(&self, comparison: usize, side: usize, id: u32) -> u64 {
        key_in(&self.keys, comparison, side, id)
    }

    /// The least key of `side` that can satisfy a comparison whose other side has the value with this id.
    #[inline]
    pub fn least_key(&self, comparison: usize, side: usize, id: u32) -> Option<u64> {
        (!self.key(comparison, 1 - side, id))
            .checked_add(self.definition.comparisons[comparison].is_strict.into())
    }

    /// All events that `step` matches by itself, guard included, in order. Where several leaves
    /// match an event, the hit is that of the first.
    pub fn occurrences(&mut self, step: &Step) -> Result<Vec<Hit>, OutOfBudget> {
        let mut hits = self.triggers(step)?;
        if step.leaves.len() > 1 {
            hits.dedup_by_key(|hit| hit.position);
        }
        Ok(hits)
    }

    /// The same, but an event has a hit for each leaf that gives the captures other values.
    pub fn triggers(&mut self, step: &Step) -> Result<Vec<Hit>, OutOfBudget> {
        let column = |read: usize| step.captures.iter().position(|&c| c == step.reads[read]);
        self.hits(step, |definition, ids| {
            definition.guard_holds(step, |read| column(read).map_or(UNBOUND, |column| ids[column]))
        })
    }

    /// The positions of the step's occurrences.
    pub fn positions(&mut self, step: &Step) -> Result<Vec<usize>, OutOfBudget> {
        Ok(self.occurrences(step)?.iter().map(|hit| hit.position).collect())
    }

    /// Each distinct way in which `step` accepts an event with ids that pass `is_wanted`.
    pub fn hits(
        &mut self,
        step: &Step,
        is_wanted: impl Fn(&Definition<'_>, &[u32]) -> bool,
    ) -> Result<Vec<Hit>, OutOfBudget> {
        let mut hits = Vec::new();
        for &leaf in step.leaves {
            self.complete(step, leaf)?;
            let mut earlier = std::mem::take(&mut hits).into_iter().peekable();
            let table = &self.leaves[leaf].table;
            growth::reserve(&mut hits, table.positions.len());
            table.rows().for_each(|row| {
                let hit = self.hit(leaf, row as u32);
                while let Some(known) = earlier.next_if(|it: &Hit| it.position <= hit.position) {
                    hits.push(known);
                }
                let mut of_event =
                    hits.iter().rev().take_while(|it: &&Hit| it.position == hit.position);
                let is_new = of_event.all(|&known| self.ids(known) != table.row(row));
                if is_new && is_wanted(self.definition, table.row(row)) {
                    hits.push(hit);
                }
            });
            hits.extend(earlier);
        }
        Ok(hits)
    }
}

/// The entry for `key`, which is made at the first call.
#[inline]
fn cached<K: PartialEq, V>(entries: &mut Vec<(K, V)>, key: K, make: impl FnOnce() -> V) -> &V {
    let known = entries.iter().position(|(own, _)| *own == key).unwrap_or_else(|| {
        entries.push((key, make()));
        entries.len() - 1
    });
    &entries[known].1
}

#[inline]
fn key_in(keys: &[Option<[Vec<u64>; 2]>], comparison: usize, side: usize, id: u32) -> u64 {
    let key = keys[comparison].as_ref().expect("the comparison has keys")[side][id as usize];
    if side == 0 { !key } else { key }
}
