//! A depth-first search for events that satisfy a plan. It tries the earliest events first, so it
//! finds a greedy match with no backtracking. Its stack is on the heap, since a plan may be long.
//!
//! A *state* is a stage, the progress in each of its lanes, and the values of the variables that
//! are still needed. Three rules keep a failing search close to linear:
//!
//! 1. If a step binds nothing that is needed later, and no `!step` follows it, a later event cannot
//!    serve it better than the first.
//! 2. A state that failed from one position fails from every later one, up to the next event that a
//!    `!step` forbids.
//! 3. Once a state that needs no values has failed, no earlier step need look past its position.
//!
//! The work budget ends any search that these rules do not keep short.

use std::ops::Range;

use super::candidates::{Candidates, Hit, OutOfBudget, Owned};
use super::plan::Plan;
use super::table::UNBOUND;
use crate::map::Map;
use crate::tuning::MOVES_WORTH_REMEMBERING;

const NEVER: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Finds one match. Other events may come between the steps.
    First,
    /// Every match in turn, so none of the rules apply.
    All,
    /// Finds one match that uses every event.
    Exact,
}

/// The choice of an event for a node.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub node: usize,
    pub hit: Hit,
    lane: usize,
}

/// The attempt of a failed search that matched the most nodes. A report shows this one.
pub(super) struct Stuck {
    pub path: Vec<Choice>,
    /// The first event after the path.
    pub from: usize,
    pub obstacle: Obstacle,
}

impl Stuck {
    /// For a step that matches no event at all.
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

/// A state on the search's stack, and how far the search for its next event has come.
struct Frame {
    stage: usize,
    /// How many of the stage's nodes have no event yet.
    left: usize,
    /// The position after the event that led to this state.
    start: usize,
    /// The next event to try.
    cursor: usize,
    /// The position from which this state is known to fail, by rule 2.
    fails_from: usize,
    /// Whether any event after the cursor is still worth trying.
    has_more: bool,
    /// The moves that had been made when the frame was pushed.
    spent: u64,
    // Where this frame's part of the search's stack of the same name starts.
    pending: usize,
    live: usize,
    trail: usize,
}

/// Why a frame has no more events to try.
enum DeadEnd {
    /// One of the rules applied, or the frame has already led further than this.
    NothingNew,
    /// This node has no more hits.
    NoEventFor(usize),
    /// No lane has a next event.
    NoEventForAny,
    Forbidden {
        node: usize,
        position: usize,
    },
    Leftover,
}

pub(super) struct Search<'a> {
    plan: &'a Plan,
    mode: Mode,
    pub owned: Owned,
    /// For each variable, the id of its value.
    pub values: Vec<u32>,
    pub path: Vec<Choice>,
    pub stuck: Option<Stuck>,
    /// How many choices at the start of `path` are also those of `stuck.path`, and need no copying.
    shared_with_stuck: usize,
    frames: Vec<Frame>,
    /// For each lane, its next node.
    cursors: Vec<usize>,
    /// The choices that have yet to be tried.
    pending: Vec<Choice>,
    /// For each frame, the variables that are bound and are needed later.
    live: Vec<usize>,
    /// The variables that the path has bound, in order, so that backtracking can unbind them.
    trail: Vec<usize>,
    /// For rule 2: for each failed state, the positions from which it fails.
    failed: Map<Vec<usize>, Range<usize>>,
    /// For rule 3: a stage, and the position from which it fails.
    horizon: (usize, usize),
    /// A buffer for the top frame's state, as a key of `failed`.
    key: Vec<usize>,
    /// A buffer for the ids that a node's captures must have.
    wanted: Vec<u32>,
}

impl<'a> Search<'a> {
    pub fn new(plan: &'a Plan, mode: Mode, owned: Owned) -> Self {
        Self {
            plan,
            mode,
            owned,
            values: vec![UNBOUND; plan.last_uses.len()],
            path: Vec::new(),
            stuck: None,
            shared_with_stuck: 0,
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

    /// Starts a new search: after `trigger` and with its captured values, or else at the first
    /// event.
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
    pub fn next_match(&mut self, events: &mut Candidates<'_>) -> Result<bool, OutOfBudget> {
        while let Some(frame) = self.frames.last_mut() {
            events.spend(1)?;
            let end = if self.pending.len() > frame.pending {
                self.try_choice(events);
                continue;
            } else if !frame.has_more {
                Some(DeadEnd::NothingNew)
            } else if frame.left > 0 {
                self.advance(events)?
            } else {
                frame.has_more = false;
                match self.check_tail(events)? {
                    None => return Ok(true),
                    end => end,
                }
            };
            if let Some(end) = end {
                self.note_stuck(&end, events)?;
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

    /// Finds the earliest event that some lane could match, and queues each choice for that event.
    fn advance(&mut self, events: &mut Candidates<'_>) -> Result<Option<DeadEnd>, OutOfBudget> {
        let &mut Frame { stage, cursor, fails_from, pending, .. } = self.top();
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
            self.load_wanted(node);
            let (step, mut possible) = (self.plan.nodes[node].step, false);
            for &leaf in step.leaves.iter().rev() {
                let Some(hit) = events.next(step, leaf, cursor..until, &self.wanted, self.owned)?
                else {
                    continue;
                };
                possible = true;
                if hit.position < earliest {
                    earliest = hit.position;
                    self.pending.truncate(pending);
                }
                if hit.position == earliest {
                    self.pending.push(Choice { node, hit, lane });
                }
            }
            if !possible && self.mode != Mode::Exact {
                return Ok(Some(DeadEnd::NoEventFor(node)));
            }
        }
        if earliest == NEVER {
            return Ok(Some(DeadEnd::NoEventForAny));
        } else if earliest >= fails_from {
            return Ok(Some(DeadEnd::NothingNew));
        }
        // The event that was tried last is now skipped, so the `!step`s apply to it too.
        let unchecked = self.top().start.max(cursor.saturating_sub(1))..earliest;
        if let Some(end) = self.forbidden(unchecked, events)? {
            return Ok(Some(end));
        }
        let has_more = self.mode != Mode::Exact;
        let frame = self.top();
        (frame.cursor, frame.has_more) = (earliest + 1, has_more);
        Ok(None)
    }

    /// Once every node has an event, checks the events after the last one.
    fn check_tail(&mut self, events: &mut Candidates<'_>) -> Result<Option<DeadEnd>, OutOfBudget> {
        let start = self.top().start;
        if self.mode == Mode::Exact && start < events.len {
            return Ok(Some(DeadEnd::Leftover));
        }
        self.forbidden(start..events.len, events)
    }

    /// The `!step`s that apply now: those of the top frame's stage, until the stage has its first
    /// event.
    #[inline]
    fn forbidden_nodes(&mut self) -> Range<usize> {
        let &mut Frame { stage, left, .. } = self.top();
        let stage = &self.plan.stages[stage];
        if left == stage.size { stage.forbidden.clone() } else { 0..0 }
    }

    /// The first event in `between` that a `!step` matches.
    #[inline]
    fn forbidden(
        &mut self,
        mut between: Range<usize>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<DeadEnd>, OutOfBudget> {
        let mut first = None;
        for node in self.forbidden_nodes() {
            self.load_wanted(node);
            let step = self.plan.nodes[node].step;
            for &leaf in step.leaves {
                // A `!step` binds nothing, so its guard gives the same answer for every event.
                if let Some(hit) =
                    events.next(step, leaf, between.clone(), &self.wanted, Owned::Ignore)?
                    && self.guard_holds(node, events)
                {
                    between.end = hit.position;
                    first = Some(DeadEnd::Forbidden { node, position: hit.position });
                }
            }
        }
        Ok(first)
    }

    #[inline]
    fn load_wanted(&mut self, node: usize) {
        self.wanted.clear();
        self.wanted.extend(self.plan.captures(node).iter().map(|&variable| self.values[variable]));
    }

    #[inline]
    fn guard_holds(&self, node: usize, events: &Candidates<'_>) -> bool {
        let step = self.plan.nodes[node].step;
        events.definition.guard_holds(step, |read| self.values[self.plan.reads(node)[read]])
    }

    /// Binds the captures of the next pending choice. If its guard holds, pushes the state after
    /// it.
    fn try_choice(&mut self, events: &Candidates<'_>) {
        let (plan, choice) = (self.plan, self.pending.pop().expect("a choice is pending"));
        let (live, trail) = (self.live.len(), self.trail.len());
        let ids = events.ids(plan.nodes[choice.node].step, choice.hit);
        for (&variable, &id) in plan.captures(choice.node).iter().zip(ids) {
            if self.values[variable] == UNBOUND {
                self.values[variable] = id;
                self.trail.push(variable);
            }
        }
        if !self.guard_holds(choice.node, events) {
            return self.unbind(trail);
        }

        let &mut Frame { stage, left, live: inherited, .. } = self.top();
        let next = stage + usize::from(left == 1);
        let needed = |&variable: &usize| plan.is_needed(variable, next, choice.node);
        for index in inherited..live {
            let variable = self.live[index];
            if needed(&variable) {
                self.live.push(variable);
            }
        }
        let kept = self.live.len();
        self.live.extend(self.trail[trail..].iter().copied().filter(needed));
        // Rule 1. Before a `!step`, a later event can be better, as it leaves fewer events to
        // forbid.
        let forbidden_follows = !plan.stages[stage + 1].forbidden.is_empty();
        if self.mode == Mode::First && self.live.len() == kept && !forbidden_follows {
            self.top().has_more = false;
        }

        self.cursors[choice.lane] += 1;
        self.path.push(choice);
        let left = if next == stage { left - 1 } else { plan.stages[next].size };
        self.push(next, left, choice.hit.position + 1, (live, trail), events.spent);
    }

    /// Pushes a frame, and applies rule 2 to it. `marks` are where its parts of `live` and `trail`
    /// start.
    #[inline]
    fn push(&mut self, stage: usize, left: usize, start: usize, marks: (usize, usize), spent: u64) {
        let (pending, (live, trail)) = (self.pending.len(), marks);
        let (cursor, fails_from, has_more) = (start, NEVER, true);
        let frame =
            Frame { stage, left, start, cursor, fails_from, has_more, spent, pending, live, trail };
        self.frames.push(frame);
        if !self.failed.is_empty() {
            self.write_key();
            match self.failed.get(&self.key).cloned() {
                Some(failed) if failed.contains(&start) => {
                    let frame = self.top();
                    (frame.has_more, frame.fails_from) = (false, failed.end);
                }
                Some(failed) if start < failed.start => self.top().fails_from = failed.start,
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
        if let Some(choice) = self.path.pop() {
            self.cursors[choice.lane] -= 1;
        }
        self.shared_with_stuck = self.shared_with_stuck.min(self.path.len());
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
    fn remember(&mut self, end: &DeadEnd, now: u64) {
        let &mut Frame { stage, left, start, fails_from, spent, live, .. } = self.top();
        let has_forbidden = !self.forbidden_nodes().is_empty();
        let until = match (self.mode, end) {
            (Mode::All, _) => return,
            (Mode::Exact, _) => start + 1,
            (_, DeadEnd::Forbidden { position, .. }) => position + 1,
            _ if has_forbidden => fails_from,
            _ => NEVER,
        };
        let whole_stage = left == self.plan.stages[stage].size;
        let unavoidable = self.mode == Mode::First && whole_stage && self.live.len() == live;
        if unavoidable && !has_forbidden && (stage != self.horizon.0 || start < self.horizon.1) {
            self.horizon = (stage, start);
        }
        if now - spent >= MOVES_WORTH_REMEMBERING {
            self.write_key();
            self.failed.insert(self.key.clone(), start..until);
        }
    }

    /// Keeps the current path for the report, if no earlier attempt came as far.
    #[inline]
    fn note_stuck(
        &mut self,
        end: &DeadEnd,
        events: &mut Candidates<'_>,
    ) -> Result<(), OutOfBudget> {
        if self.stuck.as_ref().is_some_and(|stuck| stuck.path.len() >= self.path.len()) {
            return Ok(());
        }
        let &mut Frame { stage, start, .. } = self.top();
        // A wait or an iterator is read no further than a forbidden event, so the missing step is not to blame.
        let ending = match end {
            DeadEnd::NoEventFor(_) if start < events.len => {
                self.forbidden(events.len - 1..events.len, events)?
            }
            _ => None,
        };
        let obstacle = match *ending.as_ref().unwrap_or(end) {
            DeadEnd::NoEventFor(node) => Obstacle::Unmatched(vec![node]),
            DeadEnd::Forbidden { node, position } => Obstacle::Forbidden { node, position },
            DeadEnd::Leftover => Obstacle::Leftover,
            DeadEnd::NoEventForAny | DeadEnd::NothingNew => {
                let lanes = self.plan.stages[stage].lanes.clone();
                let unfinished =
                    lanes.filter(|&lane| self.cursors[lane] < self.plan.lanes[lane].end);
                Obstacle::Unmatched(unfinished.map(|lane| self.cursors[lane]).collect())
            }
        };
        let mut path = self.stuck.take().map_or_else(Vec::new, |stuck| stuck.path);
        path.truncate(self.shared_with_stuck);
        path.extend(&self.path[path.len()..]);
        self.shared_with_stuck = path.len();
        self.stuck = Some(Stuck { path, from: start, obstacle });
        Ok(())
    }
}
