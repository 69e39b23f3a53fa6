//! A depth-first search for events that satisfy a plan. It tries the earliest events first, so a
//! greedy match is found with no backtracking, and it keeps its stack on the heap.
//!
//! Three rules keep a failing search close to linear:
//! 1. If a step binds nothing that is needed later, a later event cannot serve it better.
//! 2. A state (stage, progress in its lanes, values still needed) that failed from one position
//!    fails from every later one, up to the next event that a `!step` forbids.
//! 3. Once a state that needs no values has failed, no earlier step need look past its position.

use std::ops::Range;

use super::candidates::{Candidates, Exhausted, Hit, Taken};
use super::plan::Plan;
use super::table::UNBOUND;
use crate::map::Map;
use crate::tuning::MOVES_WORTH_REMEMBERING;

const NEVER: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// One match, with gaps.
    First,
    /// Every match in turn, so none of the rules apply.
    All,
    /// One match of all the events, with no gaps.
    Exact,
}

/// A node and the event that it takes.
#[derive(Clone, Copy)]
pub(super) struct Take {
    pub node: usize,
    pub hit: Hit,
    lane: usize,
}

/// The furthest that a failed search came.
pub(super) struct Stuck {
    pub path: Vec<Take>,
    /// The first event after the path.
    pub from: usize,
    pub obstacle: Obstacle,
}

impl Stuck {
    pub fn at_start(node: usize) -> Self {
        Self { path: Vec::new(), from: 0, obstacle: Obstacle::Unmatched(vec![node]) }
    }
}

pub(super) enum Obstacle {
    /// None of these nodes finds an event.
    Unmatched(Vec<usize>),
    /// A `!step` matches.
    Forbidden { node: usize, position: usize },
    /// The pattern has ended before the events.
    Leftover,
}

struct Frame {
    stage: usize,
    /// How many of the stage's nodes have no event yet.
    left: usize,
    start: usize,
    /// The next event to try.
    cursor: usize,
    /// Where an earlier failure of this state takes over: no event from here on is tried.
    known: usize,
    /// Whether any event after the cursor is still worth trying.
    open: bool,
    spent: u64,
    // This frame's part of each of the search's stacks starts here.
    pending: usize,
    live: usize,
    trail: usize,
}

/// Why a frame has no more events to try.
enum End {
    /// Nothing new: a rule applied, or the frame had already got further.
    Spent,
    Lane(usize),
    Lanes,
    Forbidden {
        node: usize,
        position: usize,
    },
    Leftover,
}

pub(super) struct Search<'a> {
    plan: &'a Plan,
    mode: Mode,
    pub taken: Taken,
    /// For each variable, the id of its value.
    pub values: Vec<u32>,
    pub path: Vec<Take>,
    pub stuck: Option<Stuck>,
    /// How much of `path` is still the start of `stuck.path`.
    shared: usize,
    frames: Vec<Frame>,
    /// For each lane, its next node.
    cursors: Vec<usize>,
    /// Takes that wait for their turn.
    pending: Vec<Take>,
    /// The variables that are bound and needed later.
    live: Vec<usize>,
    /// The variables that the path has bound.
    trail: Vec<usize>,
    failed: Map<Vec<usize>, Range<usize>>,
    /// For rule 3: a stage, and the position from which it fails.
    horizon: (usize, usize),
    key: Vec<usize>,
    wanted: Vec<u32>,
}

impl<'a> Search<'a> {
    pub fn new(plan: &'a Plan, mode: Mode, taken: Taken) -> Self {
        Self {
            plan,
            mode,
            taken,
            values: vec![UNBOUND; plan.lives.len()],
            path: Vec::new(),
            stuck: None,
            shared: 0,
            frames: Vec::new(),
            cursors: plan.lanes.iter().map(|lane| lane.start).collect(),
            pending: Vec::new(),
            live: Vec::new(),
            trail: Vec::new(),
            failed: Map::default(),
            horizon: (0, NEVER),
            key: Vec::new(),
            wanted: Vec::new(),
        }
    }

    /// Starts anew: after a trigger, with its values, or at the first event.
    pub fn start(&mut self, trigger: Option<Hit>, events: &Candidates<'_>) {
        while !self.frames.is_empty() {
            self.pop();
        }
        (self.stuck, self.horizon) = (None, (0, NEVER));
        if !self.failed.is_empty() {
            self.failed = Map::default();
        }
        if let Some(hit) = trigger {
            let ids = events.ids(self.plan.nodes[0].step, hit);
            for (&variable, &id) in self.plan.captures(0).iter().zip(ids) {
                self.values[variable] = id;
            }
        }
        let start = trigger.map_or(0, |hit| hit.position + 1);
        self.push(0, self.plan.stages[0].size, start, (0, 0), events.spent);
    }

    /// Finds the next match, and leaves it in `path` and `values`.
    pub fn next_match(&mut self, events: &mut Candidates<'_>) -> Result<bool, Exhausted> {
        while let Some(frame) = self.frames.last_mut() {
            events.spend(1)?;
            let end = if self.pending.len() > frame.pending {
                self.take(events);
                continue;
            } else if !frame.open {
                Some(End::Spent)
            } else if frame.left > 0 {
                self.advance(events)?
            } else {
                frame.open = false;
                match self.check_tail(events)? {
                    None => return Ok(true),
                    end => end,
                }
            };
            if let Some(end) = end {
                self.note_stuck(&end);
                self.remember(&end, events.spent);
                self.pop();
            }
        }
        Ok(false)
    }

    #[inline]
    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the search is running")
    }

    /// Queues every way to take the earliest event that some lane could take.
    fn advance(&mut self, events: &mut Candidates<'_>) -> Result<Option<End>, Exhausted> {
        let &mut Frame { stage, cursor, known, pending, .. } = self.top();
        let until = match self.mode {
            Mode::Exact => events.len.min(cursor + 1),
            _ if stage < self.horizon.0 => events.len.min(self.horizon.1),
            _ => events.len,
        };
        let mut earliest = NEVER;
        for lane in self.plan.stages[stage].lanes.clone().rev() {
            let node = self.cursors[lane];
            if node == self.plan.lanes[lane].end {
                continue;
            }
            self.want(node);
            let (step, mut possible) = (self.plan.nodes[node].step, false);
            for &leaf in step.leaves.iter().rev() {
                let Some(hit) = events.next(step, leaf, cursor..until, &self.wanted, self.taken)?
                else {
                    continue;
                };
                possible = true;
                if hit.position < earliest {
                    earliest = hit.position;
                    self.pending.truncate(pending);
                }
                if hit.position == earliest {
                    self.pending.push(Take { node, hit, lane });
                }
            }
            if !possible && self.mode != Mode::Exact {
                return Ok(Some(End::Lane(node)));
            }
        }
        if earliest == NEVER {
            return Ok(Some(End::Lanes));
        } else if earliest >= known {
            return Ok(Some(End::Spent));
        }
        // The last event tried is in the gap now, so it is checked too.
        let unchecked = self.top().start.max(cursor.saturating_sub(1))..earliest;
        if let Some(end) = self.forbidden(unchecked, events)? {
            return Ok(Some(end));
        }
        let open = self.mode != Mode::Exact;
        let frame = self.top();
        (frame.cursor, frame.open) = (earliest + 1, open);
        Ok(None)
    }

    fn check_tail(&mut self, events: &mut Candidates<'_>) -> Result<Option<End>, Exhausted> {
        let start = self.top().start;
        if self.mode == Mode::Exact && start < events.len {
            return Ok(Some(End::Leftover));
        }
        self.forbidden(start..events.len, events)
    }

    /// The `!steps` in force: those of the top frame's stage, until it has its first event.
    #[inline]
    fn guards_of_gap(&mut self) -> Range<usize> {
        let &mut Frame { stage, left, .. } = self.top();
        let stage = &self.plan.stages[stage];
        if left == stage.size { stage.forbidden.clone() } else { 0..0 }
    }

    /// The first event in `gap` that a `!step` matches.
    #[inline]
    fn forbidden(
        &mut self,
        mut gap: Range<usize>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<End>, Exhausted> {
        let mut first = None;
        for node in self.guards_of_gap() {
            self.want(node);
            let step = self.plan.nodes[node].step;
            for &leaf in step.leaves {
                // A `!step` binds nothing, so its guard gives the same answer for every event.
                if let Some(hit) =
                    events.next(step, leaf, gap.clone(), &self.wanted, Taken::Ignore)?
                    && self.guard_holds(node, events)
                {
                    gap.end = hit.position;
                    first = Some(End::Forbidden { node, position: hit.position });
                }
            }
        }
        Ok(first)
    }

    #[inline]
    fn want(&mut self, node: usize) {
        self.wanted.clear();
        self.wanted.extend(self.plan.captures(node).iter().map(|&variable| self.values[variable]));
    }

    #[inline]
    fn guard_holds(&self, node: usize, events: &Candidates<'_>) -> bool {
        let step = self.plan.nodes[node].step;
        events.parts.guard_holds(step, |read| self.values[self.plan.reads(node)[read]])
    }

    /// Binds the captures of the next pending take and, if its guard holds, moves on from it.
    fn take(&mut self, events: &Candidates<'_>) {
        let (plan, take) = (self.plan, self.pending.pop().expect("a take is pending"));
        let (live, trail) = (self.live.len(), self.trail.len());
        let ids = events.ids(plan.nodes[take.node].step, take.hit);
        for (&variable, &id) in plan.captures(take.node).iter().zip(ids) {
            if self.values[variable] == UNBOUND {
                self.values[variable] = id;
                self.trail.push(variable);
            }
        }
        if !self.guard_holds(take.node, events) {
            return self.unbind(trail);
        }

        let &mut Frame { stage, left, live: inherited, .. } = self.top();
        let next = stage + usize::from(left == 1);
        let needed = |&variable: &usize| {
            let life = plan.lives[variable];
            life.stage >= next && life.node != take.node
        };
        for index in inherited..live {
            let variable = self.live[index];
            if needed(&variable) {
                self.live.push(variable);
            }
        }
        let kept = self.live.len();
        self.live.extend(self.trail[trail..].iter().copied().filter(needed));
        // Before a `!step`, a later event is better: it leaves a shorter gap.
        let gap_follows = !plan.stages[stage + 1].forbidden.is_empty();
        if self.mode == Mode::First && self.live.len() == kept && !gap_follows {
            self.top().open = false;
        }

        self.cursors[take.lane] += 1;
        self.path.push(take);
        let left = if next == stage { left - 1 } else { plan.stages[next].size };
        self.push(next, left, take.hit.position + 1, (live, trail), events.spent);
    }

    #[inline]
    fn push(&mut self, stage: usize, left: usize, start: usize, marks: (usize, usize), spent: u64) {
        let (pending, (live, trail)) = (self.pending.len(), marks);
        let (cursor, known, open) = (start, NEVER, true);
        let frame = Frame { stage, left, start, cursor, known, open, spent, pending, live, trail };
        self.frames.push(frame);
        if !self.failed.is_empty() {
            self.write_key();
            match self.failed.get(&self.key).cloned() {
                Some(failed) if failed.contains(&start) => {
                    let frame = self.top();
                    (frame.open, frame.known) = (false, failed.end);
                }
                Some(failed) if start < failed.start => self.top().known = failed.start,
                _ => {}
            }
        }
    }

    #[inline]
    fn pop(&mut self) {
        let frame = self.frames.pop().expect("the search is running");
        self.pending.truncate(frame.pending);
        self.live.truncate(frame.live);
        self.unbind(frame.trail);
        if let Some(take) = self.path.pop() {
            self.cursors[take.lane] -= 1;
        }
        self.shared = self.shared.min(self.path.len());
    }

    #[inline]
    fn unbind(&mut self, trail: usize) {
        for &variable in &self.trail[trail..] {
            self.values[variable] = UNBOUND;
        }
        self.trail.truncate(trail);
    }

    fn write_key(&mut self) {
        let &mut Frame { stage, live, .. } = self.top();
        self.live[live..].sort_unstable();
        self.key.clear();
        self.key.push(stage);
        self.key.extend(&self.cursors[self.plan.stages[stage].lanes.clone()]);
        self.key.extend(self.live[live..].iter().map(|&variable| self.values[variable] as usize));
    }

    /// Applies rules 2 and 3 to the top frame, which has failed.
    #[inline]
    fn remember(&mut self, end: &End, now: u64) {
        let &mut Frame { stage, left, start, known, spent, live, .. } = self.top();
        let guarded = !self.guards_of_gap().is_empty();
        let until = match (self.mode, end) {
            (Mode::All, _) => return,
            (Mode::Exact, _) => start + 1,
            (_, End::Forbidden { position, .. }) => position + 1,
            _ if guarded => known,
            _ => NEVER,
        };
        let whole_stage = left == self.plan.stages[stage].size;
        let unavoidable = self.mode == Mode::First && whole_stage && self.live.len() == live;
        if unavoidable && !guarded && (stage != self.horizon.0 || start < self.horizon.1) {
            self.horizon = (stage, start);
        }
        if now - spent >= MOVES_WORTH_REMEMBERING {
            self.write_key();
            self.failed.insert(self.key.clone(), start..until);
        }
    }

    #[inline]
    fn note_stuck(&mut self, end: &End) {
        if self.stuck.as_ref().is_some_and(|stuck| stuck.path.len() >= self.path.len()) {
            return;
        }
        let &mut Frame { stage, start, .. } = self.top();
        let obstacle = match *end {
            End::Lane(node) => Obstacle::Unmatched(vec![node]),
            End::Forbidden { node, position } => Obstacle::Forbidden { node, position },
            End::Leftover => Obstacle::Leftover,
            End::Lanes | End::Spent => {
                let lanes = self.plan.stages[stage].lanes.clone();
                let open = lanes.filter(|&lane| self.cursors[lane] < self.plan.lanes[lane].end);
                Obstacle::Unmatched(open.map(|lane| self.cursors[lane]).collect())
            }
        };
        let mut path = self.stuck.take().map_or_else(Vec::new, |stuck| stuck.path);
        path.truncate(self.shared);
        path.extend(&self.path[path.len()..]);
        self.shared = path.len();
        self.stuck = Some(Stuck { path, from: start, obstacle });
    }
}
