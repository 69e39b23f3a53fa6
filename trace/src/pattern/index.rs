//! The rows of a complete table, grouped by their ids in some columns.
//!
//! A *place* is an index into that order. Within a group, the places are in the order of the events.

use std::ops::Range;

use wakeline_core::internal::growth;

use super::table::{MatchTable, hash_of, seek_near};

const END: u32 = u32::MAX;

pub(super) struct RowIndex {
    /// One bit for each column of the key.
    pub columns: u64,
    /// With one column, a group's number is its id. With more, this finds it.
    tuples: Tuples,
    /// For each group, where it starts, and where the last look-up in it ended.
    groups: Vec<[u32; 2]>,
    pub rows: Vec<u32>,
    pub positions: Vec<u32>,
    /// For some sets of columns, and each place: the next place in its group with other ids in those.
    run_ends: Vec<(u64, Vec<u32>)>,
}

/// A chained hash table of groups.
#[derive(Default)]
struct Tuples {
    buckets: Vec<u32>,
    /// For each group, one of its rows, and the next group in its bucket.
    links: Vec<[u32; 2]>,
}

/// The ids in these columns.
#[inline]
fn select(columns: u64, ids: &[u32]) -> impl Iterator<Item = u32> {
    let rest = std::iter::successors(Some(columns), |rest| Some(rest & rest.wrapping_sub(1)));
    rest.take_while(|&rest| rest != 0).map(|rest| ids[rest.trailing_zeros() as usize])
}

impl Tuples {
    /// The group with these ids, or else the bucket for it.
    #[inline]
    fn find(&self, table: &MatchTable, columns: u64, ids: &[u32]) -> Result<usize, usize> {
        let bucket = hash_of(0, select(columns, ids)) as usize & (self.buckets.len() - 1);
        let mut group = self.buckets[bucket];
        while let Some(&[row, next]) = self.links.get(group as usize) {
            if select(columns, table.row(row as usize)).eq(select(columns, ids)) {
                return Ok(group as usize);
            }
            group = next;
        }
        Err(bucket)
    }

    /// The group of each row.
    fn fill(&mut self, table: &MatchTable, columns: u64) -> Vec<u32> {
        self.buckets = growth::filled(END, (2 * table.positions.len()).next_power_of_two());
        let group_of = |row: usize| {
            self.find(table, columns, table.row(row)).unwrap_or_else(|bucket| {
                let next = std::mem::replace(&mut self.buckets[bucket], self.links.len() as u32);
                growth::push(&mut self.links, [row as u32, next]);
                self.links.len() - 1
            }) as u32
        };
        (0..table.positions.len()).map(group_of).collect()
    }
}

impl RowIndex {
    pub fn new(table: &MatchTable, columns: u64) -> Self {
        let (mut tuples, count) = (Tuples::default(), table.positions.len());
        let group_of_row =
            if columns.count_ones() > 1 { tuples.fill(table, columns) } else { Vec::new() };
        let (keys, stride) = match columns.count_ones() {
            0 => (&[0][..], 0),
            1 => (&table.ids[columns.trailing_zeros() as usize..], table.width),
            _ => (&group_of_row[..], 1),
        };
        let group_of = |row: usize| keys[row * stride] as usize;
        // A counting sort, which keeps each group in the order of the events.
        let group_count = (0..count).map(group_of).max().map_or(0, |group| group + 1);
        let mut groups = growth::filled([0_u32; 2], group_count + 1);
        (0..count).for_each(|row| groups[group_of(row)][0] += 1);
        (0..group_count).for_each(|group| groups[group + 1][0] += groups[group][0]);
        let (mut rows, mut positions) = (growth::filled(0, count), growth::filled(0, count));
        table.rows().rev().for_each(|row| {
            let start = &mut groups[group_of(row)][0];
            *start -= 1;
            (rows[*start as usize], positions[*start as usize]) =
                (row as u32, table.positions[row]);
        });
        Self { columns, tuples, groups, rows, positions, run_ends: Vec::new() }
    }

    /// The number of the group with the `wanted` ids, if there is one.
    #[inline]
    pub fn group(&self, table: &MatchTable, wanted: &[u32]) -> Option<usize> {
        let group = match self.columns {
            0 => 0,
            columns if columns.is_power_of_two() => {
                wanted[columns.trailing_zeros() as usize] as usize
            }
            columns => self.tuples.find(table, columns, wanted).ok()?,
        };
        (group + 1 < self.groups.len()).then_some(group)
    }

    /// The places with the `wanted` ids whose events are at or after the position `from`.
    #[inline]
    pub fn places(&mut self, table: &MatchTable, wanted: &[u32], from: usize) -> Range<usize> {
        let Some(group) = self.group(table, wanted) else { return 0..0 };
        let end = self.groups[group + 1][0] as usize;
        let [start, hint] = &mut self.groups[group];
        *hint =
            seek_near(&self.positions[*start as usize..end], *hint as usize, from as u32) as u32;
        (*start + *hint) as usize..end
    }

    /// The places of each group.
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        self.groups.windows(2).map(|pair| pair[0][0] as usize..pair[1][0] as usize)
    }

    /// The first place after this one that is in another group, or has other ids in these columns.
    pub fn end_of_run(&mut self, table: &MatchTable, columns: u64, place: usize) -> usize {
        let known =
            self.run_ends.iter().position(|(own, _)| *own == columns).unwrap_or_else(|| {
                let (mut ends, ids) = (growth::filled(0, self.rows.len()), |place: usize| {
                    select(columns, table.row(self.rows[place] as usize))
                });
                for group in self.groups() {
                    for place in group.clone().rev() {
                        let goes_on = place + 1 < group.end && ids(place).eq(ids(place + 1));
                        ends[place] = if goes_on { ends[place + 1] } else { place as u32 + 1 };
                    }
                }
                self.run_ends.push((columns, ends));
                self.run_ends.len() - 1
            });
        self.run_ends[known].1[place] as usize
    }
}
