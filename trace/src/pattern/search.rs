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
//! `greedy` and `segment` spare it most of its attempts. The work budget ends any search that these rules do not keep short.

use std::ops::Range;

use super::binder::{Binder, Limits, Spot, Violation};
use super::candidates::{Candidates, Hit};
use super::greedy::Greedy;
use super::plan::Plan;
use super::segment::Segment;
use super::work::OutOfBudget;
use crate::map::Map;
use crate::tuning::{
    EVENTS_PER_RETRY, MOVES_WORTH_REMEMBERING, RETRIES_BEFORE_A_SEGMENT, STAGES_LOOKED_AHEAD,
};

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

    /// Converts the outcome of a mirrored search. The step that is stuck then needs an event before `from`.
    pub fn mirror(&mut self, events: &Candidates<'_>) {
        self.path.iter_mut().for_each(|choice| choice.hit = events.mirrored(choice.hit));
        self.from = events.len - self.from;
        if let Obstacle::Forbidden(Violation { position, .. }) = &mut self.obstacle {
            *position = events.len - 1 - *position;
        }
    }
}

pub(super) enum Obstacle {
    /// None of these nodes finds an event.
    Unmatched(Vec<usize>),
    /// A `!step` matches.
    Forbidden(Violation),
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
    /// The `!step`s have been tested up to here.
    checked: usize,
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
    Forbidden(Violation),
    /// A deferred `!step` matches.
    Deferred(Violation),
    Leftover,
}

pub(super) struct Search<'a> {
    plan: &'a Plan,
    mode: Mode,
    pub binder: Binder<'a>,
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
    /// For rule 2: for each failed state, the positions from which it fails.
    failed: Map<Vec<usize>, Range<usize>>,
    /// For rule 3: a stage, and the position from which it fails.
    horizon: (usize, usize),
    /// A buffer for the top frame's state, as a key of `failed`.
    key: Vec<usize>,
    /// For each stage, how often it has tried a further event.
    retries: Vec<usize>,
    /// The stages that have been examined for a segment.
    segments: Vec<(usize, Option<Segment>)>,
}

impl<'a> Search<'a> {
    pub fn new(plan: &'a Plan, mode: Mode, limits: Limits) -> Self {
        Self {
            plan,
            mode,
            binder: Binder::new(plan, limits),
            path: Vec::new(),
            stuck: None,
            shared_with_stuck: 0,
            frames: Vec::new(),
            cursors: plan.lanes.iter().map(|lane| lane.start).collect(),
            pending: Vec::new(),
            live: Vec::new(),
            failed: Map::default(),
            horizon: (0, NEVER),
            key: Vec::new(),
            retries: Vec::new(),
            segments: Vec::new(),
        }
    }

    /// Starts a new search: after `trigger` and with its captured values, or else at the first
    /// event.
    pub fn start(&mut self, trigger: Option<Hit>, events: &Candidates<'_>) {
        self.clear();
        (self.stuck, self.horizon) = (None, (0, NEVER));
        if !self.failed.is_empty() {
            self.failed = Map::default();
        }
        trigger.into_iter().for_each(|hit| self.binder.bind_trigger(hit, events));
        let start = trigger.map_or(0, |hit| hit.position + 1);
        self.push(0, self.plan.stages[0].size, start, (0, 0), events.work.spent);
    }

    /// Passes over the first events, at which no match starts.
    pub fn skip_to(&mut self, position: usize) {
        self.top().cursor = position;
    }

    #[inline]
    fn clear(&mut self) {
        while !self.frames.is_empty() {
            self.pop();
        }
        self.path.clear();
    }

    /// Finds the first match after `trigger`, and leaves its events in `path`.
    #[inline]
    pub fn answer(
        &mut self,
        trigger: Hit,
        events: &mut Candidates<'_>,
    ) -> Result<bool, OutOfBudget> {
        self.clear();
        self.binder.bind_trigger(trigger, events);
        let (stages, path) = (0..self.plan.stages.len(), &mut self.path);
        let outcome = self.binder.greedily(stages, trigger.position + 1, events, |node, hit| {
            path.push(Choice { node, hit, lane: 0 })
        });
        self.binder.unbind(0);
        if let Greedy::Matched(_) = outcome? {
            return Ok(true);
        }
        self.start(Some(trigger), events);
        self.next_match(events)
    }

    /// After a match whose events have been marked, goes on to the matches that start later.
    pub fn leave_match(&mut self) {
        let first = self.path.first().map(|choice| choice.hit.position);
        while self.frames.len() > 1 {
            self.pop();
        }
        self.pending.clear();
        let frame = self.top();
        (frame.cursor, frame.has_more) = (first.map_or(0, |first| first + 1), first.is_some());
    }

    /// Finds the next match, and leaves it in `path` and in the binder's values.
    pub fn next_match(&mut self, events: &mut Candidates<'_>) -> Result<bool, OutOfBudget> {
        while let Some(frame) = self.frames.last_mut() {
            events.work.spend(1)?;
            let end = if self.pending.len() > frame.pending {
                let Some(violation) = self.try_choice(events)? else { continue };
                Some(DeadEnd::Deferred(violation))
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
                self.remember(&end, events.work.spent);
                self.pop();
            }
        }
        Ok(false)
    }

    #[inline]
    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the search is running")
    }

    #[inline]
    fn spot(&mut self) -> Spot {
        let &mut Frame { stage, left, .. } = self.top();
        Spot { stage, is_first: left == self.plan.stages[stage].size, is_last: left == 1 }
    }

    /// Finds the earliest event that some lane could match, and queues each choice for that event.
    fn advance(&mut self, events: &mut Candidates<'_>) -> Result<Option<DeadEnd>, OutOfBudget> {
        let &mut Frame { stage, start, mut cursor, fails_from, pending, .. } = self.top();
        let until = match self.mode {
            Mode::Exact => events.len.min(cursor + 1),
            _ if stage < self.horizon.0 => events.len.min(self.horizon.1),
            _ => events.len,
        };
        if self.mode == Mode::First
            && (cursor > start || !self.segments.is_empty())
            && self.plan.stages[stage].forbidden.is_empty()
            && let Some(only) = self.plan.only_leaf(stage)
        {
            if let Some(best) = self.best_of_segment(only, events)? {
                self.top().has_more = false;
                let choice = best.map(|hit| Choice {
                    node: only.0,
                    hit,
                    lane: self.plan.stages[stage].lanes.start,
                });
                self.pending.extend(choice);
                return Ok(best.is_none().then_some(DeadEnd::NothingNew));
            }
            cursor = self.skip_hopeless(only, cursor..until.min(fails_from), events)?;
        }
        let (spot, mut earliest) = (self.spot(), NEVER);
        for lane in self.plan.stages[stage].lanes.clone().rev() {
            let node = self.cursors[lane];
            if node == self.plan.lanes[lane].end {
                continue;
            }
            let mut possible = false;
            for &leaf in self.plan.nodes[node].step.leaves.iter().rev() {
                let Some(hit) = self.binder.next((node, leaf), spot, cursor..until, events)? else {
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
        let unchecked = self.top().checked..earliest;
        if let Some(end) = self.forbidden(unchecked, events)? {
            return Ok(Some(end));
        }
        let has_more = self.mode != Mode::Exact;
        let frame = self.top();
        (frame.cursor, frame.checked, frame.has_more) = (earliest + 1, earliest, has_more);
        Ok(None)
    }

    /// The one event worth trying, if the top frame starts a segment. That is looked into only once the stage has
    /// cost about as much as working the segment out does.
    fn best_of_segment(
        &mut self,
        only: (usize, usize),
        events: &mut Candidates<'_>,
    ) -> Result<Option<Option<Hit>>, OutOfBudget> {
        let &mut Frame { stage, cursor, .. } = self.top();
        self.retries.resize(self.plan.stages.len(), 0);
        let is_costly =
            self.retries[stage] > RETRIES_BEFORE_A_SEGMENT + events.len / EVENTS_PER_RETRY;
        let is_outermost = self.frames.len() == 1 && events.definition.syntax.trigger.is_none();
        let Limits { skipped, pinned, .. } = self.binder.limits;
        if !is_costly || is_outermost || skipped.is_some() || pinned.is_some() {
            return Ok(None);
        } else if self.segments.iter().all(|(known, _)| *known != stage) {
            self.segments.push((stage, Segment::at(stage, &mut self.binder, events)?));
        }
        let segment = self
            .segments
            .iter()
            .find(|(known, _)| *known == stage)
            .and_then(|(_, segment)| segment.as_ref());
        segment.map(|segment| segment.best(only, cursor, &mut self.binder, events)).transpose()
    }

    /// Passes over the events with which the next few stages are sure to fail, and to get no further than an
    /// earlier attempt. Returns the position from which to go on.
    fn skip_hopeless(
        &mut self,
        only: (usize, usize),
        mut range: Range<usize>,
        events: &mut Candidates<'_>,
    ) -> Result<usize, OutOfBudget> {
        let (spot, mark, (plan, node)) =
            (self.spot(), self.binder.trail.len(), (self.plan, only.0));
        let ahead = spot.stage + 1..plan.stages.len().min(spot.stage + 1 + STAGES_LOOKED_AHEAD);
        let furthest =
            self.stuck.as_ref().and_then(|stuck| stuck.path.len().checked_sub(self.path.len() + 1));
        self.retries[spot.stage] += 1;
        let Some(furthest) = furthest else { return Ok(range.start) };
        while let Some(hit) = self.binder.next(only, spot, range.clone(), events)? {
            if !self.binder.bind(node, spot, hit, events)? {
                events.work.spend(1)?;
                range.start = self.binder.after_rejection(node, spot.stage, hit, events)?;
                continue;
            }
            let outcome = self.binder.greedily(ahead.clone(), hit.position + 1, events, |_, _| ());
            self.binder.unbind(mark);
            if !matches!(outcome?, Greedy::Failed(stages) if stages <= furthest) {
                return Ok(hit.position);
            }
            self.retries[spot.stage] += 1;
            range.start = hit.position + 1;
        }
        Ok(range.start)
    }

    /// Once every node has an event, checks the events after the last one.
    fn check_tail(&mut self, events: &mut Candidates<'_>) -> Result<Option<DeadEnd>, OutOfBudget> {
        let start = self.top().start;
        if self.mode == Mode::Exact && start < events.len {
            return Ok(Some(DeadEnd::Leftover));
        }
        self.forbidden(start..events.len, events)
    }

    /// Whether `!step`s apply now: those of the top frame's stage do until the stage has its first event.
    #[inline]
    fn has_forbidden(&mut self) -> bool {
        let Spot { stage, is_first, .. } = self.spot();
        is_first && !self.plan.stages[stage].forbidden.is_empty()
    }

    /// The first event in `between` that a `!step` matches.
    #[inline]
    fn forbidden(
        &mut self,
        between: Range<usize>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<DeadEnd>, OutOfBudget> {
        if !self.has_forbidden() {
            return Ok(None);
        }
        let stage = self.top().stage;
        Ok(self.binder.forbidden(stage, between, events)?.map(DeadEnd::Forbidden))
    }

    /// Binds the captures of the next pending choice. If its guard holds, pushes the state after it, and returns
    /// the violation of a deferred `!step` that ends that state at once.
    fn try_choice(
        &mut self,
        events: &mut Candidates<'_>,
    ) -> Result<Option<Violation>, OutOfBudget> {
        let (plan, choice) = (self.plan, self.pending.pop().expect("a choice is pending"));
        let (live, trail, spot) = (self.live.len(), self.binder.trail.len(), self.spot());
        if !self.binder.bind(choice.node, spot, choice.hit, events)? {
            if self.mode != Mode::Exact && plan.only_leaf(spot.stage).is_some() {
                self.top().cursor =
                    self.binder.after_rejection(choice.node, spot.stage, choice.hit, events)?;
            }
            return Ok(None);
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
        self.live.extend(self.binder.trail[trail..].iter().copied().filter(needed));
        // Rule 1.
        if self.mode == Mode::First && self.live.len() == kept && !plan.may_gain_by_delay(stage) {
            self.top().has_more = false;
        }

        self.cursors[choice.lane] += 1;
        self.path.push(choice);
        let left = if next == stage { left - 1 } else { plan.stages[next].size };
        self.push(next, left, choice.hit.position + 1, (live, trail), events.work.spent);
        if spot.is_last { self.binder.deferred(next, events) } else { Ok(None) }
    }

    /// Pushes a frame, and applies rule 2 to it. `marks` are where its parts of `live` and of the trail start.
    #[inline]
    fn push(&mut self, stage: usize, left: usize, start: usize, marks: (usize, usize), spent: u64) {
        let (pending, (live, trail)) = (self.pending.len(), marks);
        let (cursor, checked, fails_from, has_more) = (start, start, NEVER, true);
        self.frames.push(Frame {
            stage,
            left,
            start,
            cursor,
            checked,
            fails_from,
            has_more,
            spent,
            pending,
            live,
            trail,
        });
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
        self.binder.unbind(frame.trail);
        if let Some(choice) = self.path.pop() {
            self.cursors[choice.lane] -= 1;
        }
        self.shared_with_stuck = self.shared_with_stuck.min(self.path.len());
    }

    fn write_key(&mut self) {
        let &mut Frame { stage, live, .. } = self.top();
        self.live[live..].sort_unstable();
        self.key.clear();
        self.key.push(stage);
        self.key.extend(&self.cursors[self.plan.stages[stage].lanes.clone()]);
        self.key
            .extend(self.live[live..].iter().flat_map(|&it| [it, self.binder.values[it] as usize]));
    }

    /// Applies rules 2 and 3 to the top frame, which has failed.
    #[inline]
    fn remember(&mut self, end: &DeadEnd, now: u64) {
        let &mut Frame { stage, left, start, fails_from, spent, live, .. } = self.top();
        let has_forbidden = self.has_forbidden();
        let until = match (self.mode, end) {
            (Mode::All, _) | (_, DeadEnd::Deferred(_)) => return,
            (Mode::Exact, _) => start + 1,
            (_, DeadEnd::Forbidden(Violation { position, .. })) => position + 1,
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
            DeadEnd::NoEventFor(_) if start < events.len && !self.plan.is_mirrored => {
                self.forbidden(events.len - 1..events.len, events)?
            }
            _ => None,
        };
        let obstacle = match *ending.as_ref().unwrap_or(end) {
            DeadEnd::NoEventFor(node) => Obstacle::Unmatched(vec![node]),
            DeadEnd::Forbidden(violation) | DeadEnd::Deferred(violation) => {
                Obstacle::Forbidden(violation)
            }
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
