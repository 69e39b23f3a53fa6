//! Finds the pairs of steps whose events can be neighbours in a match. If each such pair is in a sure order,
//! so is the whole match.

use std::time::Duration;

use crate::pattern::syntax::{Definition, Item, Role, Step};

/// Two steps such that the order of their events, or the time between them, can matter.
pub(super) struct Link {
    pub steps: [&'static Step; 2],
    /// The captures on which two events must agree to be in one match.
    pub ties: Vec<usize>,
    /// The time between the two events at which the verdict turns. It is zero for their order.
    pub distance: Duration,
}

impl Link {
    /// For two steps whose order matters whatever they capture.
    pub fn untied(steps: [&'static Step; 2]) -> Self {
        Self { steps, ties: Vec::new(), distance: Duration::ZERO }
    }

    /// For two steps whose order matters if they agree on the captures that both have.
    pub fn tied(steps: [&'static Step; 2]) -> Self {
        let is_in_both = |slot: &usize| {
            steps.iter().all(|step| step.captures.contains(slot) && !step.optional.contains(slot))
        };
        let ties = steps[0].captures.iter().copied().filter(is_in_both).collect();
        Self { ties, ..Self::untied(steps) }
    }
}

/// A step at one end of a part of a pattern.
#[derive(Clone, Copy)]
struct End {
    step: &'static Step,
    role: Role,
    /// If not zero, the step is anywhere inside a `within` of this duration that starts the part.
    deadline: Duration,
}

/// What a part of a pattern shows to the parts before and after it.
#[derive(Default)]
struct Ends {
    /// The steps up to the first one that takes an event.
    heads: Vec<End>,
    /// The steps from the last one that takes an event.
    tails: Vec<End>,
    takes_events: bool,
    all: Vec<End>,
}

struct Linker<'a> {
    definition: &'a Definition<'a>,
    is_mirrored: bool,
    links: Vec<Link>,
}

/// The links of a sequence. `is_mirrored` says that it is matched backwards from its trigger.
pub(super) fn of_sequence(definition: &Definition<'_>, is_mirrored: bool) -> Vec<Link> {
    let mut linker = Linker { definition, is_mirrored, links: Vec::new() };
    let ends = linker.sequence(definition.syntax.items);
    if let Some(trigger) = &definition.syntax.trigger {
        linker.link(&Ends::of(trigger, Role::Trigger).tails, &ends.heads, &[]);
    }
    let has_gaps = ends.all.iter().any(|end| end.role == Role::Forbidden);
    // Otherwise two events of one repeated step can trade places.
    let needs_own_order = has_gaps || !definition.durations.is_empty();
    linker
        .links
        .retain(|Link { steps: [one, other], .. }| needs_own_order || one.number != other.number);
    linker.links
}

impl Ends {
    fn of(step: &'static Step, role: Role) -> Self {
        let ends = vec![End { step, role, deadline: Duration::ZERO }];
        let takes_events = role != Role::Forbidden;
        Self { heads: ends.clone(), tails: ends.clone(), takes_events, all: ends }
    }
}

impl Linker<'_> {
    fn sequence(&mut self, items: &'static [Item]) -> Ends {
        let mut whole = Ends::default();
        for index in 0..items.len() {
            let next =
                self.item(&items[if self.is_mirrored { items.len() - 1 - index } else { index }]);
            self.link(&whole.tails, &next.heads, &[]);
            if !whole.takes_events {
                whole.heads.extend(next.heads);
            }
            if next.takes_events {
                (whole.tails, whole.takes_events) = (Vec::new(), true);
            }
            whole.tails.extend(next.tails);
            whole.all.extend(next.all);
        }
        whole
    }

    fn item(&mut self, item: &'static Item) -> Ends {
        match item {
            Item::Step(step) => Ends::of(step, Role::Required),
            Item::Not(step) => Ends::of(step, Role::Forbidden),
            Item::Repeat { count, .. } if self.definition.counts[*count] == 0 => Ends::default(),
            Item::Repeat { count, fresh, body } => {
                let round = self.sequence(body);
                if self.definition.counts[*count] > 1 {
                    self.link(&round.tails, &round.heads, fresh);
                }
                round
            }
            Item::Within { duration, body } => {
                let (mut ends, deadline) =
                    (self.sequence(body), self.definition.durations[*duration]);
                ends.heads.extend(ends.all.iter().map(|&end| End { deadline, ..end }));
                ends
            }
            Item::AnyOrder(lanes) => lanes.iter().fold(Ends::default(), |mut group, lane| {
                let Ends { heads, tails, takes_events, all } = self.sequence(lane);
                group.heads.extend(heads);
                group.tails.extend(tails);
                group.all.extend(all);
                Ends { takes_events: group.takes_events || takes_events, ..group }
            }),
        }
    }

    /// Links each of `tails` with each of `heads`. The captures in `fresh` have other values on either side.
    fn link(&mut self, tails: &[End], heads: &[End], fresh: &[usize]) {
        for (tail, head) in tails.iter().flat_map(|tail| heads.iter().map(move |head| (tail, head)))
        {
            // A `!step` takes no event, so nothing counts from it, and two of them need no order.
            let needs_event = head.role == Role::Forbidden || !head.deadline.is_zero();
            if tail.role != Role::Forbidden || !needs_event {
                let mut link =
                    Link { distance: head.deadline, ..Link::tied([tail.step, head.step]) };
                link.ties.retain(|slot| !fresh.contains(slot));
                self.links.push(link);
            }
        }
    }
}
