//! Finds the last event, by name and device, through each interface.

use std::hint::black_box;
use std::time::Duration;

use googletest::prelude::{assert_that, contains, eq, matches_pattern};
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, seconds_per_call, time};

const COUNTS: [u64; 6] = [12, 100, 777, 10_000, 123_457, 1_000_000];

/// A user's own enum.
#[derive(Event, Debug, Clone)]
enum Call {
    Begin { name: String, dev_id: u32, event_id: u64 },
    End { event_id: u64 },
}

/// One type for each event, as a recording of kernels has.
#[event_set]
enum Kernel {
    BeginParallelFor,
    EndParallelFor,
}

/// Begins and Ends in turn. Only the last is named "needle".
fn events<T>(count: u64, begin: fn(&str, u64) -> T, end: fn(u64) -> T) -> Vec<T> {
    let names = ["stencil", "axpy", "kernel", "dot product"];
    let event = |index: u64| match (index % 2, index / 2) {
        (0, event_id) => begin(names[event_id as usize % names.len()], event_id),
        (_, event_id) => end(event_id),
    };
    (0..count - 1).map(event).chain([begin("needle", count)]).collect()
}

/// The same events, held in each way.
struct Subjects<S> {
    log: Vec<S>,
    typed: Trace<S>,
    erased: Trace,
    /// Between events of the same types, which a search must skip.
    part: Trace,
    two_threads: Trace,
}

impl<S: wakeline::EventSet + Sync> Subjects<S> {
    fn new(log: Vec<S>, emit: fn(&S)) -> Self {
        let emit_all = |events: &[S]| events.iter().for_each(emit);
        let in_region = record(|| {
            emit_all(&log[..2]);
            let _part = region("part");
            emit_all(&log);
        });
        let two_threads = record(|| {
            let (scope, (first, second)) = (current_scope(), log.split_at(log.len() / 2));
            std::thread::scope(|threads| _ = threads.spawn(|| scope.enter(|| emit_all(first))));
            emit_all(second);
        });
        let (typed, erased) =
            (Recorder::new().record(|| emit_all(&log)), record(|| emit_all(&log)));
        Self { part: in_region.regions("part").remove(0), log, typed, erased, two_threads }
    }
}

fn table(title: &str) -> Table {
    let ours = ["slice", "typed", "erased", "region", "2 threads", "matcher()", "pattern!"];
    let columns = [&["events", "googletest"][..], &ours, &["plain loop"]].concat();
    Table::new(
        &format!("Finding the last of {title}: googletest's time per event, over each"),
        &columns,
    )
}

fn row(table: &Table, count: u64, rivals: [&dyn Fn(); 9]) {
    let mut samplers = rivals.map(|work| move || seconds_per_call(Duration::from_millis(4), work));
    let rounds = if cfg!(debug_assertions) { 3 } else { 9 };
    let [googletest, others @ ..] = interleaved(rounds, samplers.each_mut().map(|it| it as _));
    let ratios = others.map(|seconds| format!("{:.2}", googletest / seconds));
    table.row(&[&[count.to_string(), time(googletest / count as f64)][..], &ratios].concat());
}

/// One row: `step` on each subject, then `matcher` and a `pattern!` on the erased trace.
macro_rules! compare {
    ($table:ident, $subjects:ident, [$($step:tt)+], $matcher:expr, $googletest:expr, $is_needle:expr) => {{
        let Subjects { log, typed, erased, part, two_threads } = &$subjects;
        let pattern = pattern![$($step)+];
        row(&$table, log.len() as u64, [
            &|| $googletest(black_box(log)),
            &|| contains_in_order!(black_box(log), [$($step)+]),
            &|| contains_in_order!(black_box(typed), [$($step)+]),
            &|| contains_in_order!(black_box(erased), [$($step)+]),
            &|| contains_in_order!(black_box(part), [$($step)+]),
            &|| contains_in_order!(black_box(two_threads), [$($step)+]),
            &|| contains_in_order!(black_box(erased), [{ $matcher }]),
            &|| pattern.check(black_box(erased)).unwrap(),
            &|| assert!(black_box(log).iter().any($is_needle)),
        ]);
    }};
}

fn own_enum() {
    let table = table("one enum");
    for count in COUNTS {
        let begin = |name: &str, event_id| Call::Begin { name: name.into(), dev_id: 1, event_id };
        let log = events(count, begin, |event_id| Call::End { event_id });
        let subjects = Subjects::new(log, |call| emit(call.clone()));
        let googletest = |log: &Vec<Call>| {
            let step = matches_pattern!(Call::Begin { name: eq("needle"), dev_id: eq(&1), .. });
            assert_that!(log, contains(step));
        };
        compare!(
            table,
            subjects,
            [Call::Begin { name: "needle", dev_id: 1 }],
            Call::matcher().begin().name("needle").dev_id(1),
            googletest,
            |call| matches!(call, Call::Begin { name, dev_id: 1, .. } if name == "needle")
        );
    }
}

fn built_in_events() {
    let table = table("built-in events");
    for count in COUNTS {
        let begin = |name: &str, event_id| {
            BeginParallelFor { name: name.into(), dev_id: 1, event_id }.into()
        };
        let log: Vec<Kernel> = events(count, begin, |event_id| EndParallelFor { event_id }.into());
        let subjects = Subjects::new(log, |event| match event.clone() {
            Kernel::BeginParallelFor(begin) => emit(begin),
            Kernel::EndParallelFor(end) => emit(end),
        });
        let googletest = |log: &Vec<Kernel>| {
            let begin =
                matches_pattern!(BeginParallelFor { name: eq("needle"), dev_id: eq(&1), .. });
            assert_that!(log, contains(matches_pattern!(Kernel::BeginParallelFor(begin))));
        };
        let is_needle = |it: &BeginParallelFor| it.name == "needle" && it.dev_id == 1;
        compare!(
            table,
            subjects,
            [BeginParallelFor { name: "needle", dev_id: 1 }],
            BeginParallelFor::matcher().name("needle").dev_id(1),
            googletest,
            |event| matches!(event, Kernel::BeginParallelFor(begin) if is_needle(begin))
        );
    }
}

pub fn run() {
    own_enum();
    built_in_events();
}
