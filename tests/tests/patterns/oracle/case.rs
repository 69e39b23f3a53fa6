//! Random patterns and logs.

use proptest::collection::vec;
use proptest::prelude::*;

#[derive(wakeline::Event, Debug, Clone, Copy)]
pub struct Event {
    pub kind: u8,
    pub fields: [u8; 2],
    /// In seconds. Times mostly rise, but not always.
    pub time: u8,
}

pub type Name = usize;
const NAMES: usize = 3;

/// A step: each alternative is a kind, and whether it takes the fields in reverse.
#[derive(Debug, Clone)]
pub struct Step {
    pub alternatives: Vec<(u8, bool)>,
    pub fields: [Field; 2],
    /// Whether the second alternative leaves out its first field.
    pub is_uneven: bool,
    pub guard: Option<(Operator, [Name; 2])>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operator {
    Less,
    AtMost,
    Differs,
    /// A comparison and a further condition.
    AtMostAndEven,
}

impl Operator {
    pub fn holds(self, one: u8, other: u8) -> bool {
        match self {
            Self::Less => one < other,
            Self::AtMost => one <= other,
            Self::Differs => one != other,
            Self::AtMostAndEven => one <= other && (one + other).is_multiple_of(2),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Field {
    Any,
    Is(u8),
    Capture(Name),
}

#[derive(Debug, Clone)]
pub enum Item {
    Step(Step),
    Not(Step),
    Repeat(usize, Vec<Item>),
    AnyOrder(Vec<Vec<Item>>),
    Within(u8, Vec<Item>),
}

pub fn events(most: usize) -> impl Strategy<Value = Vec<Event>> {
    vec((0..3_u8, [0..3_u8, 0..2_u8], 0..3_u8), 0..most).prop_map(|events| {
        let event = |((kind, fields, delay), index)| Event { kind, fields, time: index + delay };
        events.into_iter().zip(0_u8..).map(event).collect()
    })
}

pub fn step() -> impl Strategy<Value = Step> {
    let field = || {
        prop_oneof![
            4 => Just(Field::Any),
            1 => (0..2_u8).prop_map(Field::Is),
            3 => (0..NAMES).prop_map(Field::Capture),
        ]
    };
    let operator = proptest::sample::select(
        &[Operator::Less, Operator::AtMost, Operator::Differs, Operator::AtMostAndEven][..],
    );
    let guard = proptest::option::weighted(0.4, (operator, [0..NAMES, 0..NAMES]));
    let alternatives =
        prop_oneof![2 => vec((0..3_u8, any::<bool>()), 1), 1 => vec((0..3_u8, any::<bool>()), 2)];
    (alternatives, [field(), field()], any::<bool>(), guard).prop_map(
        |(alternatives, fields, is_uneven, guard)| Step { alternatives, fields, is_uneven, guard },
    )
}

pub fn items() -> impl Strategy<Value = Vec<Item>> {
    let positive = || step().prop_map(Item::Step);
    let repeat = |body: BoxedStrategy<Item>| {
        (0..3_usize, vec(body, 1..3)).prop_map(|(count, body)| Item::Repeat(count, body))
    };
    let member = prop_oneof![5 => positive(), 1 => repeat(positive().boxed())];
    let flat = prop_oneof![
        5 => positive(),
        2 => step().prop_map(Item::Not),
        1 => vec(vec(member, 1..3), 1..4).prop_map(Item::AnyOrder),
    ]
    .boxed();
    vec(prop_oneof![6 => flat.clone(), 1 => repeat(flat)], 1..5)
}

/// Items of which some are in windows, which may nest.
pub fn timed_items() -> impl Strategy<Value = Vec<Item>> {
    (items(), vec((0..5_u8, 0..4_usize, 1..3_usize), 1..3)).prop_map(|(mut items, windows)| {
        for (seconds, start, len) in windows {
            let start = start % items.len();
            let body = items.drain(start..items.len().min(start + len)).collect();
            items.insert(start, Item::Within(seconds, body));
        }
        items
    })
}

impl Step {
    /// For each alternative: its kind, whether it takes the fields in reverse, and its fields.
    pub fn leaves(&self) -> impl Iterator<Item = (u8, bool, [Field; 2])> {
        let fields = |index| {
            if index == 1 && self.is_uneven { [Field::Any, self.fields[1]] } else { self.fields }
        };
        self.alternatives
            .iter()
            .enumerate()
            .map(move |(index, &(kind, reversed))| (kind, reversed, fields(index)))
    }

    pub fn is_in_all_leaves(&self, name: Name) -> bool {
        self.leaves().all(|(.., fields)| {
            fields.iter().any(|field| matches!(field, Field::Capture(own) if *own == name))
        })
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        let name = |field| if let Field::Capture(name) = field { Some(name) } else { None };
        self.fields.into_iter().filter_map(name)
    }
}

/// Removes what the macros would refuse, and renames captures so that a name has one scope.
struct Scopes {
    slots: usize,
    visible: [Option<Name>; NAMES],
    certain: Vec<Name>,
}

impl Scopes {
    fn step(&mut self, step: &mut Step, negated: bool) {
        if let Field::Capture(name) = step.fields[0] {
            step.is_uneven &= self.visible[name].is_some_and(|slot| self.certain.contains(&slot));
        }
        for field in &mut step.fields {
            let Field::Capture(name) = *field else { continue };
            if self.visible[name].is_none() && !negated {
                self.visible[name] = Some(self.slots);
                self.slots += 1;
            }
            *field = self.visible[name].map_or(Field::Any, Field::Capture);
            self.certain.extend(self.visible[name]);
        }
        let slot = |name: Name| self.visible[name].filter(|slot| self.certain.contains(slot));
        step.guard =
            step.guard.and_then(|(operator, [a, b])| Some((operator, [slot(a)?, slot(b)?])));
    }

    /// Lists the fresh captures of each repeat, in written order.
    fn items(&mut self, items: &mut Vec<Item>, gaps: bool, fresh: &mut Vec<Vec<Name>>) {
        items.retain(|item| gaps || !matches!(item, Item::Not(_)));
        for item in items {
            match item {
                Item::Step(step) => self.step(step, false),
                Item::Not(step) => self.step(step, true),
                Item::Repeat(_, body) => {
                    let (outer, certain, index) = (self.visible, self.certain.clone(), fresh.len());
                    fresh.push(Vec::new());
                    self.items(body, gaps, fresh);
                    let own = self.visible.into_iter().filter(|slot| !outer.contains(slot));
                    fresh[index] = own.flatten().collect();
                    (self.visible, self.certain) = (outer, certain);
                }
                Item::Within(_, body) => self.items(body, gaps, fresh),
                Item::AnyOrder(lanes) => {
                    let (before, mut after) = (self.certain.clone(), Vec::new());
                    for lane in lanes {
                        self.certain.clone_from(&before);
                        self.items(lane, gaps, fresh);
                        after.append(&mut self.certain);
                    }
                    self.certain = after;
                }
            }
        }
    }
}

pub struct Case {
    pub trigger: Option<Step>,
    pub items: Vec<Item>,
    pub fresh: Vec<Vec<Name>>,
    pub slots: usize,
    pub is_shared: bool,
}

impl Case {
    pub fn new(mut trigger: Option<Step>, mut items: Vec<Item>, gaps: bool) -> Self {
        let mut scopes = Scopes { slots: 0, visible: [None; NAMES], certain: Vec::new() };
        let mut fresh = Vec::new();
        trigger.iter_mut().for_each(|trigger| scopes.step(trigger, false));
        scopes.items(&mut items, gaps, &mut fresh);
        Self { trigger, items, fresh, slots: scopes.slots, is_shared: false }
    }
}
