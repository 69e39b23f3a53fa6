//! The partial matches of a pattern, and what one event does to them.

use super::store::{StateId, Store};
use crate::pattern::plan::Plan;
use crate::pattern::syntax::{Definition, Step};
use crate::pattern::table::{ANY, UNBOUND, hash_of};

/// What a monitor has noticed at an event.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Signal {
    /// A match ends here.
    Matched,
    /// No later event can complete a match, or the events of some trigger.
    Refuted,
    /// The monitor has given up, and a match may end here or earlier in the range.
    Unsure,
}

/// A partial match, as its words in the store spell it.
#[derive(Clone, Copy)]
struct State<'a> {
    /// The index of the trigger that it answers, or 0.
    owner: u32,
    stage: usize,
    /// The next node of each lane of the stage.
    cursors: &'a [u32],
    /// Each variable that is still needed, with its id, in order.
    values: &'a [[u32; 2]],
}

impl<'a> State<'a> {
    #[inline]
    fn of(plan: &Plan, words: &'a [u32]) -> Self {
        let (owner, stage) = (words[0], words[1] as usize);
        let (cursors, values) = words[2..].split_at(plan.stages[stage].lanes.len());
        Self { owner, stage, cursors, values: values.as_chunks().0 }
    }

    /// Whether no node of its stage has an event yet.
    #[inline]
    fn is_at_start(self, plan: &Plan) -> bool {
        let lanes = &plan.lanes[plan.stages[self.stage].lanes.clone()];
        lanes.iter().zip(self.cursors).all(|(lane, &at)| lane.start == at as usize)
    }

    /// Each node whose step can move or end it, and the captures of that step which it has values for.
    #[inline]
    fn for_each_need(self, plan: &Plan, mut visit: impl FnMut(usize, u64)) {
        let stage = &plan.stages[self.stage];
        let lanes = plan.lanes[stage.lanes.clone()].iter().zip(self.cursors);
        let next = lanes.filter_map(|(lane, &at)| (lane.end > at as usize).then_some(at as usize));
        next.chain(if self.is_at_start(plan) { stage.forbidden.clone() } else { 0..0 }).for_each(
            |node| {
                let step = plan.nodes[node].step;
                let variables = plan.captures(node).iter().zip(0..u64::BITS);
                let variables = variables
                    .filter(|(_, bit)| !step.optional.contains(&step.captures[*bit as usize]));
                visit(
                    node,
                    variables
                        .map(|(&it, bit)| u64::from(value_of(self.values, it) != UNBOUND) << bit)
                        .sum(),
                );
            },
        );
    }
}

/// A step that some states wait at or must avoid, and which of its captures they have values for.
pub struct Expected {
    pub step: &'static Step,
    /// One bit for each of the step's first 64 captures.
    bound: u64,
    states: usize,
}

/// The key under which a state waits for `step`. Whoever looks it up still compares the ids.
#[inline]
fn key_for(step: &Step, bound: u64, ids: impl Iterator<Item = u32>) -> u32 {
    let ids = ids.zip(0..u64::BITS).filter(|(_, bit)| bound >> bit & 1 == 1).map(|(id, _)| id);
    hash_of(bound.rotate_left(16) ^ step.number as u64, ids)
}

/// The tag of the filing by which a state is found again, so that it is kept only once.
const ITSELF: u32 = u32::MAX;

#[derive(Default)]
pub struct Attempts {
    pub plan: Plan,
    pub trigger: Option<&'static Step>,
    /// Whether each event must be matched by a step, as in `contains_exactly!`.
    pub is_exact: bool,
    store: Store,
    pub expected: Vec<Expected>,
    /// Set when `expected` has gained or lost a step.
    pub has_changed: bool,
    /// For each owner, how many states it has. `None` once it is answered.
    pub owners: Vec<Option<u32>>,
    /// How many states events have been tried on.
    pub moves: u64,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    /// The words of the states that the present event leads to, each list after its length.
    next: Vec<u32>,
    /// The states that it ends.
    ended: Vec<StateId>,
    found: Vec<(StateId, u32)>,
    values: Vec<[u32; 2]>,
}

impl Attempts {
    pub fn new(plan: Plan, trigger: Option<&'static Step>, is_exact: bool) -> Self {
        let mut attempts = Self { plan, trigger, is_exact, ..Self::default() };
        attempts.restart();
        attempts
    }

    pub fn count(&self) -> usize {
        self.store.alive
    }

    /// Goes back to the start of the pattern.
    pub fn restart(&mut self) {
        self.clear();
        if self.trigger.is_none() {
            self.owners = vec![Some(0)];
            let mut words = Vec::new();
            write_start(&self.plan, (0, 0), &[], &mut words);
            self.add(&words[1..]);
        }
    }

    pub fn clear(&mut self) {
        (self.store, self.has_changed) = (Store::default(), true);
        self.expected.clear();
        self.owners.iter_mut().flatten().for_each(|count| *count = 0);
    }

    /// Moves the states on by one event. `hit` gives the ids of a leaf's captures, if it accepts the event.
    #[inline]
    pub fn take<'h>(
        &mut self,
        definition: &Definition<'_>,
        hit: impl Fn(usize) -> Option<&'h [u32]>,
    ) -> Option<Signal> {
        for index in 0..self.expected.len() {
            let Expected { step, bound, .. } = self.expected[index];
            for ids in step.leaves.iter().filter_map(|&leaf| hit(leaf)) {
                self.store.find(key_for(step, bound, ids.iter().copied()), &mut self.scratch.found);
                while let Some((state, node)) = self.scratch.found.pop() {
                    if self
                        .plan
                        .nodes
                        .get(node as usize)
                        .is_some_and(|node| std::ptr::eq(node.step, step))
                    {
                        self.try_node(definition, state, node as usize, ids);
                    }
                }
            }
        }
        let Scratch { next, ended, values, .. } = &mut self.scratch;
        let mut triggered =
            self.trigger.iter().flat_map(|step| step.leaves).filter_map(|&leaf| hit(leaf));
        if triggered.any(|ids| bind(&self.plan, definition, 0, (&[], ids), values)) {
            write_start(&self.plan, (self.owners.len() as u32, 0), values, next);
            self.owners.push(Some(0));
        }
        if next.is_empty() && ended.is_empty() {
            return self.is_exact.then_some(Signal::Refuted);
        }
        self.apply()
    }

    /// Notes what becomes of a state if `node` takes an event with these ids.
    #[inline]
    fn try_node(&mut self, definition: &Definition<'_>, id: StateId, node: usize, ids: &[u32]) {
        let (plan, Scratch { next, ended, values, .. }) = (&self.plan, &mut self.scratch);
        let state = State::of(plan, self.store.words(id));
        self.moves += 1;
        if self.owners[state.owner as usize].is_none() {
            return ended.push(id);
        } else if !bind(plan, definition, node, (state.values, ids), values) {
            return;
        } else if plan.nodes[node].negated {
            return ended.push(id);
        }
        let lanes = &plan.lanes[plan.stages[state.stage].lanes.clone()];
        let left: usize =
            lanes.iter().zip(state.cursors).map(|(lane, &at)| lane.end - at as usize).sum();
        let stage = state.stage + usize::from(left == 1);
        let is_needed = |[variable, _]: &[u32; 2]| plan.is_needed(*variable as usize, stage, node);
        // Rule 1 of the search: no later event could serve this state better.
        if !values[state.values.len()..].iter().any(is_needed)
            && !plan.may_gain_by_delay(state.stage)
        {
            ended.push(id);
        }
        values.retain(is_needed);
        values.sort_unstable();
        if stage > state.stage {
            return write_start(plan, (state.owner, stage), values, next);
        }
        let cursors =
            lanes.iter().zip(state.cursors).map(|(lane, &at)| at + u32::from(lane.contains(&node)));
        write(next, (state.owner, stage), cursors, values);
    }

    /// Carries out what [`take`](Self::take) has noted.
    fn apply(&mut self) -> Option<Signal> {
        let (mut next, mut ended) =
            (std::mem::take(&mut self.scratch.next), std::mem::take(&mut self.scratch.ended));
        // An event may both end a state and start it again, so the removals come first.
        for state in &mut ended {
            *state = self.remove(*state);
        }
        if self.is_exact {
            self.clear();
        }
        let (mut is_matched, mut rest) = (false, &next[..]);
        while let Some((words, later)) =
            rest.split_first().map(|(&len, rest)| rest.split_at(len as usize))
        {
            rest = later;
            let state = State::of(&self.plan, words);
            let stage = &self.plan.stages[state.stage];
            if !stage.forbidden.is_empty() && state.is_at_start(&self.plan) {
                self.add(words);
            } else if stage.size == 0 {
                (is_matched, self.owners[state.owner as usize]) = (true, None);
            } else if self.trigger.is_none()
                && state.values.is_empty()
                && state.is_at_start(&self.plan)
            {
                // Rule 3 of the search: every match passes through this state, and nothing can end it.
                self.clear();
                self.add(words);
                break;
            } else {
                self.add(words);
            }
        }
        let is_hopeless = ended.iter().any(|&owner| self.owners[owner as usize] == Some(0));
        next.clear();
        ended.clear();
        (self.scratch.next, self.scratch.ended) = (next, ended);
        self.store.tidy();
        match (self.is_exact, self.trigger) {
            (true, _) => None,
            (false, None) if is_matched => Some(Signal::Matched),
            _ => is_hopeless.then_some(Signal::Refuted),
        }
    }

    #[inline]
    fn add(&mut self, words: &[u32]) {
        let Self { plan, store, expected, has_changed, scratch, .. } = self;
        let (state, own_key) = (State::of(plan, words), hash_of(0, words.iter().copied()));
        let Some(count) = &mut self.owners[state.owner as usize] else { return };
        store.find(own_key, &mut scratch.found);
        if scratch.found.drain(..).any(|(other, tag)| tag == ITSELF && store.words(other) == words)
        {
            return;
        }
        let id = store.add(words);
        store.file(own_key, id, ITSELF);
        *count += 1;
        state.for_each_need(plan, |node, bound| {
            let (step, ids) = (
                plan.nodes[node].step,
                plan.captures(node).iter().map(|&it| value_of(state.values, it)),
            );
            store.file(key_for(step, bound, ids), id, node as u32);
            match expected.iter_mut().find(|it| std::ptr::eq(it.step, step) && it.bound == bound) {
                Some(expected) => expected.states += 1,
                None => {
                    expected.push(Expected { step, bound, states: 1 });
                    *has_changed = true;
                }
            }
        });
    }

    /// Returns the state's owner.
    fn remove(&mut self, id: StateId) -> u32 {
        let was_alive = self.store.remove(id);
        let Self { plan, store, expected, has_changed, owners, .. } = self;
        let state = State::of(plan, store.words(id));
        if was_alive {
            owners[state.owner as usize].iter_mut().for_each(|count| *count -= 1);
            state.for_each_need(plan, |node, bound| {
                expected.retain_mut(|it| {
                    it.states -= usize::from(
                        std::ptr::eq(it.step, plan.nodes[node].step) && it.bound == bound,
                    );
                    *has_changed |= it.states == 0;
                    it.states > 0
                });
            });
        }
        state.owner
    }
}

#[inline]
fn value_of(values: &[[u32; 2]], variable: usize) -> u32 {
    values.iter().find(|[own, _]| *own as usize == variable).map_or(UNBOUND, |[_, id]| *id)
}

/// Fills `values` with the `known` ones, and then with those that `ids` give the node's captures. Returns
/// whether they agree, and the guard holds.
#[inline]
fn bind(
    plan: &Plan,
    definition: &Definition<'_>,
    node: usize,
    (known, ids): (&[[u32; 2]], &[u32]),
    values: &mut Vec<[u32; 2]>,
) -> bool {
    values.clear();
    known.iter().for_each(|&value| values.push(value));
    for (&variable, &id) in plan.captures(node).iter().zip(ids) {
        match value_of(values, variable) {
            _ if id == ANY => {}
            UNBOUND => values.push([variable as u32, id]),
            known if known != id => return false,
            _ => {}
        }
    }
    definition.guard_holds(plan.nodes[node].step, |read| value_of(values, plan.reads(node)[read]))
}

/// Appends the state at the start of a stage.
#[inline]
fn write_start(
    plan: &Plan,
    (owner, stage): (u32, usize),
    values: &[[u32; 2]],
    words: &mut Vec<u32>,
) {
    let cursors = plan.lanes[plan.stages[stage].lanes.clone()].iter().map(|lane| lane.start as u32);
    write(words, (owner, stage), cursors, values);
}

/// Appends the length of a state, and then its words.
#[inline]
fn write(
    words: &mut Vec<u32>,
    (owner, stage): (u32, usize),
    cursors: impl ExactSizeIterator<Item = u32>,
    values: &[[u32; 2]],
) {
    words.extend([(2 + cursors.len() + 2 * values.len()) as u32, owner, stage as u32]);
    words.extend(cursors);
    values.iter().for_each(|&value| words.extend(value));
}
