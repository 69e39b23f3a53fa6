//! Tests the lines of a log against one alternative of a step.
//!
//! The plain way is to rebuild a line as JSON and match that, as a test would. It is taken wherever a line has a
//! surprise, such as a key in another spelling. For other lines a *plan*, made once for each layout, lists the
//! cells to test.

use std::cell::{Cell as Hint, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;
use wakeline_core::internal::Probe;
use wakeline_trace::__private::for_rules::{
    EVENTS_SEARCHED_FOR_A_KEY, Keyed, Leaf, Probed, ambiguities, find_key, fits, is_on_trial,
};

use super::block::{Block, Cell, Row, cell_number};
use super::layout::Layout;
use super::lines::Lines;
use crate::datum::Datum;
use crate::pattern::{Captures, Field, Form, Operand, Term};
use crate::tuning::CACHE_SLOTS;

pub fn leaf<'p>(term: &'p Term, captures: Rc<Captures>) -> Box<dyn Leaf<Lines<'p>> + 'p> {
    let mut checks = Vec::new();
    flatten(term, &mut Vec::new(), &mut checks);
    let memo = vec![[(u64::MAX, false); CACHE_SLOTS]; checks.len()];
    let (plans, of_layout, of_block) = Default::default();
    let state = State { plans, of_layout, of_block, memo };
    Box::new(LineLeaf {
        tester: Tester { term, checks, captures },
        state: state.into(),
        hint: Hint::new(0),
    })
}

/// A test of one value: the keys that lead to it, outermost first.
type Check<'p> = Vec<&'p Field>;

fn flatten<'p>(term: &'p Term, path: &mut Check<'p>, checks: &mut Vec<Check<'p>>) {
    let Form::Keys(keys) = &term.form else { return checks.push(path.clone()) };
    for key in keys {
        path.push(key);
        flatten(&key.term, path, checks);
        path.pop();
    }
}

/// How to test the lines of one layout. Checks go by their indices, each with the number of its cell.
#[derive(Default)]
struct Plan {
    /// Whether a key is missing, so that no line matches.
    is_hopeless: bool,
    /// The checks that capture nothing, and those that do.
    tests: Vec<(usize, u32)>,
    captures: Vec<(usize, u32)>,
    /// Whether a line that passes `tests` must be matched in the plain way.
    needs_line: bool,
    /// Whether the key of a capture is missing. The search looks at some such lines for a misspelling.
    lacks_capture: bool,
    /// For each check, how many of its keys the layout has as they are written.
    keys_present: Vec<usize>,
    /// How many fields a report counts as missing. `None` if only the plain way can tell.
    missing: Option<usize>,
}

struct Tester<'p> {
    term: &'p Term,
    checks: Vec<Check<'p>>,
    captures: Rc<Captures>,
}

struct State {
    plans: Vec<Plan>,
    of_layout: HashMap<*const Layout, u32>,
    /// For each block that has been read, the plan for each of its layouts.
    of_block: Vec<Vec<u32>>,
    /// For each check, recent verdicts by block and cell.
    memo: Vec<[(u64, bool); CACHE_SLOTS]>,
}

struct LineLeaf<'p> {
    tester: Tester<'p>,
    state: RefCell<State>,
    hint: Hint<usize>,
}

/// One line, and the plan for it.
#[derive(Clone, Copy)]
struct Line<'a> {
    block: &'a Block,
    block_number: u32,
    row: Row,
    plan: &'a Plan,
}

impl Tester<'_> {
    fn plan(&self, layout: &Layout) -> Plan {
        let (mut plan, mut missing, mut is_countable) =
            (Plan::default(), Vec::<*const Field>::new(), true);
        for (index, check) in self.checks.iter().enumerate() {
            let last = &check[check.len() - 1].term;
            let mut reached = Ok(&layout.skeleton);
            for (depth, &key) in check.iter().enumerate() {
                reached = reached.and_then(|outer| match find_key(outer, key.name) {
                    Some(std::borrow::Cow::Borrowed(inner)) if !outer.is_array() => Ok(inner),
                    _ => Err((outer, key, depth)),
                });
            }
            plan.keys_present.push(reached.map_or_else(|(_, _, depth)| depth, |_| check.len()));
            let has_dots = check.iter().any(|key| key.name.contains('.'));
            match reached {
                // A key with dots may lead into an array, where a skeleton has no elements.
                _ if has_dots && layout.has_arrays => {
                    (plan.needs_line, is_countable) = (true, false)
                }
                Err((Value::Array(_), ..)) => (plan.needs_line, is_countable) = (true, false),
                Ok(_) if matches!(last.form, Form::Any) => {}
                Ok(value) => match cell_number(value) {
                    Some(cell) if last.binds => plan.captures.push((index, cell)),
                    Some(cell) => plan.tests.push((index, cell)),
                    None => (plan.needs_line, is_countable) = (true, false),
                },
                Err((outer, key, depth)) => {
                    if outer.child_like(key.name).is_some() || outer.descendant(key.name).is_some()
                    {
                        plan.needs_line = true;
                    } else if last.binds && depth + 1 == check.len() {
                        plan.lacks_capture = true;
                    } else {
                        plan.is_hopeless = true;
                    }
                    missing.push(key);
                }
            }
        }
        missing.dedup();
        Plan { missing: is_countable.then_some(missing.len()), ..plan }
    }

    #[inline]
    fn test_cell(&self, check: usize, block: &Block, cell: Cell, probe: &mut Probe<'_>) -> bool {
        let field @ Field { name, term, .. } = self.checks[check][self.checks[check].len() - 1];
        if let Some(passes) =
            block.string(cell).and_then(|text| self.captures.test_logged_text(field, text, probe))
        {
            return passes;
        }
        self.captures.test_field(
            name,
            term,
            Operand::Datum(&Datum::Dynamic(block.value(cell))),
            probe,
        )
    }

    /// Runs a check that captures nothing.
    #[inline]
    fn passes(
        &self,
        (check, cell): (usize, u32),
        line: Line<'_>,
        memo: &mut [[(u64, bool); CACHE_SLOTS]],
    ) -> bool {
        let cell = line.block.cell(line.row, cell);
        let (key, known) = (
            u64::from(line.block_number) << 32 | u64::from(cell.0),
            &mut memo[check][(cell.0 >> 3) as usize % CACHE_SLOTS],
        );
        if known.0 == key {
            return known.1;
        }
        self.passes_anew(check, line.block, cell, key, known)
    }

    #[inline(never)]
    fn passes_anew(
        &self,
        check: usize,
        block: &Block,
        cell: Cell,
        key: u64,
        known: &mut (u64, bool),
    ) -> bool {
        let before = ambiguities();
        let passes = self.test_cell(check, block, cell, &mut Probe::default());
        // The search tries both answers to an ambiguous comparison.
        if ambiguities() == before {
            *known = (key, passes);
        }
        passes
    }

    /// Goes on with a line that has passed the plan's `tests`.
    fn finish(&self, line: Line<'_>, probe: &mut Probe<'_>) -> bool {
        let Line { block, row, plan, .. } = line;
        let seeks_misspelling = |probe: &Probe<'_>| {
            probe.bindings.as_ref().is_some_and(|it| {
                it.lacking_keys < EVENTS_SEARCHED_FOR_A_KEY && it.similar_key.is_none()
            })
        };
        if plan.is_hopeless {
            false
        } else if plan.needs_line || plan.lacks_capture && seeks_misspelling(probe) {
            self.test_plainly(line, probe)
        } else {
            !plan.lacks_capture
                && plan.captures.iter().all(|&(check, cell)| {
                    self.test_cell(check, block, block.cell(row, cell), probe)
                })
        }
    }

    #[cold]
    fn test_plainly(&self, line: Line<'_>, probe: &mut Probe<'_>) -> bool {
        self.captures.test_value(self.term, Operand::Json(&line.block.line(line.row, true)), probe)
    }

    /// Tells the search of the keys that a line has as they are written, up to the first test that it fails. The
    /// plain way does that as it goes.
    #[cold]
    fn note_keys(&self, line: Line<'_>, memo: &mut [[(u64, bool); CACHE_SLOTS]]) {
        for (index, (check, &present)) in
            self.checks.iter().zip(&line.plan.keys_present).enumerate()
        {
            check[..present].iter().for_each(|key| fits(key.name));
            let test = line.plan.tests.iter().find(|(own, _)| *own == index);
            if present < check.len() || test.is_some_and(|&test| !self.passes(test, line, memo)) {
                return;
            }
        }
    }
}

impl State {
    #[inline]
    fn enter(&mut self, number: u32, block: &Block, tester: &Tester<'_>) {
        if self.of_block.get(number as usize).is_none_or(Vec::is_empty) {
            self.make_plans(number as usize, block, tester);
        }
    }

    #[cold]
    fn make_plans(&mut self, number: usize, block: &Block, tester: &Tester<'_>) {
        let Self { plans, of_layout, of_block, .. } = self;
        let mut plan_for = |layout: &Arc<Layout>| {
            *of_layout.entry(Arc::as_ptr(layout)).or_insert_with(|| {
                plans.push(tester.plan(layout));
                plans.len() as u32 - 1
            })
        };
        of_block.resize(of_block.len().max(number + 1), Vec::new());
        of_block[number] = block.layouts.iter().map(&mut plan_for).collect();
    }
}

impl Leaf<Lines<'_>> for LineLeaf<'_> {
    fn find(&self, lines: &Lines<'_>, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        let (tester, state, is_on_trial) =
            (&self.tester, &mut *self.state.borrow_mut(), is_on_trial());
        let mut next = range.start;
        while next < range.end {
            let (run, end) = lines.run_at(next, &self.hint);
            let (block, end) = (&lines.log.placed(run.block).1.kept, end.min(range.end));
            state.enter(run.block, block, tester);
            let (of_layout, first) = (
                &state.of_block[run.block as usize],
                run.row as usize + next - run.position as usize,
            );
            for (&row, position) in block.rows[first..first + end - next].iter().zip(next..) {
                let plan = &state.plans[of_layout[row.layout as usize] as usize];
                let line = Line { block, block_number: run.block, row, plan };
                if is_on_trial && plan.needs_line {
                    probe.bindings.iter_mut().for_each(|bindings| bindings.ids.clear());
                    match tester.test_plainly(line, probe) {
                        true => return Some(position),
                        false => continue,
                    }
                } else if is_on_trial {
                    tester.note_keys(line, &mut state.memo);
                }
                if !plan.is_hopeless
                    && plan.tests.iter().all(|&test| tester.passes(test, line, &mut state.memo))
                {
                    probe.bindings.iter_mut().for_each(|bindings| bindings.ids.clear());
                    if tester.finish(line, probe) {
                        return Some(position);
                    }
                }
            }
            next = end;
        }
        None
    }

    fn probe(&self, event: Probed<'_, Lines<'_>>, probe: &mut Probe<'_>) -> bool {
        let Probed::At(lines, position) = event else { return false };
        let ((block_number, row), tester) = (lines.locate(position), &self.tester);
        let (block, state) =
            (&lines.log.placed(block_number).1.kept, &mut *self.state.borrow_mut());
        state.enter(block_number, block, tester);
        let row = block.rows[row];
        let plan =
            &state.plans[state.of_block[block_number as usize][row.layout as usize] as usize];
        let line = Line { block, block_number, row, plan };
        // A report first counts the differences of every line, and only then asks for those of a few.
        let (Some(explanation), Some(missing)) =
            (probe.explanation.as_mut().filter(|it| it.differences.is_none()), plan.missing)
        else {
            return tester.test_plainly(line, probe);
        };
        explanation.count += missing
            + plan
                .tests
                .iter()
                .filter(|&&test| !tester.passes(test, line, &mut state.memo))
                .count();
        plan.captures
            .iter()
            .all(|&(check, cell)| tester.test_cell(check, block, block.cell(row, cell), probe))
    }

    fn path(&self) -> Option<&'static str> {
        Some(std::any::type_name::<Value>())
    }
}
