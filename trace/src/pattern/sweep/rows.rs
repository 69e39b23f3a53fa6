//! The hits of a node, and for each of them the next hit of another node that has the same values.

use std::borrow::Cow;

use wakeline_core::internal::growth;

use crate::map::Map;
use crate::pattern::candidates::Candidates;
use crate::pattern::plan::Plan;

/// Stands for no row.
pub(super) const NONE: u32 = u32::MAX;

/// In the order of the events. An event has a row for each leaf that accepts it.
pub(super) struct Rows<'a> {
    pub positions: Cow<'a, [u32]>,
    ids: Cow<'a, [u32]>,
    /// The variable of each column.
    pub variables: &'a [usize],
}

impl<'a> Rows<'a> {
    /// The tables of the node's leaves are complete, and in the order of the events.
    pub fn of(plan: &'a Plan, node: usize, events: &'a Candidates<'_>) -> Self {
        let of_leaf = |&leaf: &usize| {
            let table = events.table(leaf);
            Self {
                positions: (&table.positions).into(),
                ids: (&table.ids).into(),
                variables: plan.captures(node),
            }
        };
        plan.nodes[node]
            .step
            .leaves
            .iter()
            .map(of_leaf)
            .reduce(Self::merge)
            .expect("a step has a leaf")
    }

    fn merge(self, other: Self) -> Self {
        let (mut positions, mut ids, width) = (Vec::new(), Vec::new(), self.variables.len());
        growth::reserve(&mut positions, self.len() + other.len());
        growth::reserve(&mut ids, self.ids.len() + other.ids.len());
        let (sides, mut next) = ([&self, &other].map(|it| (&*it.positions, &*it.ids)), [0, 0]);
        for _ in 0..self.len() + other.len() {
            let [one, two] = [0, 1].map(|side| *sides[side].0.get(next[side]).unwrap_or(&NONE));
            let side = usize::from(two < one);
            positions.push(one.min(two));
            sides[side].1[next[side] * width..][..width].iter().for_each(|&id| ids.push(id));
            next[side] += 1;
        }
        Self { positions: positions.into(), ids: ids.into(), ..self }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn column_of(&self, variable: usize) -> Option<Column<'_>> {
        let column = self.variables.iter().position(|&own| own == variable)?;
        Some(Column { ids: self.ids.get(column..).unwrap_or(&[]), stride: self.variables.len() })
    }
}

/// One number for each row.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    ids: &'a [u32],
    stride: usize,
}

impl Column<'_> {
    #[inline]
    pub fn at(self, row: usize) -> u32 {
        self.ids[row * self.stride]
    }

    fn range(self, rows: usize) -> usize {
        (0..rows).map(|row| self.at(row) as usize + 1).max().unwrap_or(0)
    }
}

/// Ties each row of `earlier` to the rows of `later` that come after it and agree on the variables of both.
pub(super) struct Links {
    /// For each row of `earlier`, the first of those.
    pub first: Vec<u32>,
    /// For each row of `later`, the next with the same values, if that was asked for.
    pub next: Vec<u32>,
}

impl Links {
    /// Passes over the rows of `later` for which `is_alive` is false.
    pub fn new(
        earlier: &Rows<'_>,
        later: &Rows<'_>,
        needs_next: bool,
        is_alive: impl Fn(usize) -> bool,
    ) -> Self {
        let counts = [earlier.len(), later.len()];
        let mut shared = earlier
            .variables
            .iter()
            .filter_map(|&it| Some([earlier.column_of(it)?, later.column_of(it)?]));
        let mut combined: [Vec<u32>; 2];
        let mut groups = shared.next().unwrap_or([Column { ids: &[0], stride: 0 }; 2]);
        for columns in shared {
            combined = pairs([groups, columns], counts);
            groups = [&combined[0], &combined[1]].map(|ids| Column { ids, stride: 1 });
        }

        // For each group, its first row after the present event. Rows of `earlier` may be in groups beyond these.
        let mut heads = growth::filled(NONE, groups[1].range(counts[1]));
        let (mut first, mut next) = (
            growth::filled(NONE, counts[0]),
            growth::filled(NONE, if needs_next { counts[1] } else { 0 }),
        );
        let (mut unseen, positions) = (counts[1], &*later.positions);
        for (row, (first, &position)) in first.iter_mut().zip(&*earlier.positions).enumerate().rev()
        {
            while unseen > 0 && positions[unseen - 1] > position {
                unseen -= 1;
                let head = &mut heads[groups[1].at(unseen) as usize];
                next.get_mut(unseen).into_iter().for_each(|next| *next = *head);
                *head = if is_alive(unseen) { unseen as u32 } else { *head };
            }
            *first = *heads.get(groups[0].at(row) as usize).unwrap_or(&NONE);
        }
        Self { first, next }
    }
}

/// Numbers the distinct pairs of ids in two columns, alike on both sides of a join.
fn pairs(mut columns: [[Column<'_>; 2]; 2], counts: [usize; 2]) -> [Vec<u32>; 2] {
    let mut ranges = columns.map(|sides| sides[0].range(counts[0]).max(sides[1].range(counts[1])));
    if ranges[0] < ranges[1] {
        columns.reverse();
        ranges.reverse();
    }
    let is_dense = ranges[0] * ranges[1] <= (counts[0] + counts[1]).min(NONE as usize);
    // One value mostly determines the other, as an entry does its term. Only the other pairs need hashing.
    let (mut partners, mut others) =
        (growth::filled(NONE, if is_dense { 0 } else { ranges[0] }), Map::default());
    [0, 1].map(|side| {
        let mut numbers = growth::filled(0, counts[side]);
        for (row, number) in numbers.iter_mut().enumerate() {
            let (major, minor) = (columns[0][side].at(row), columns[1][side].at(row));
            *number = if is_dense {
                major * ranges[1] as u32 + minor
            } else if [NONE, minor].contains(&partners[major as usize]) {
                partners[major as usize] = minor;
                major
            } else {
                let new = (ranges[0] + others.len()) as u32;
                *others.entry((major, minor)).or_insert(new)
            };
        }
        numbers
    })
}
