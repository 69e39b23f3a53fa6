//! The same rules, compiled and interpreted, give the same verdicts and reports.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use wakeline::prelude::*;
use wakeline::{has_field, matchers};

use crate::Folder;

/// Each rule's text, whether it should hold, and what the compiled rule says.
pub type Compiled = Vec<(&'static str, bool, Option<String>)>;

/// The report with which `rule` panics, if it does.
pub fn report_of(rule: impl FnOnce()) -> Option<String> {
    let panic = catch_unwind(AssertUnwindSafe(rule)).err()?;
    Some(panic.downcast::<String>().unwrap().trim().into())
}

/// Runs rules that hold, and twins of them that fail.
macro_rules! rules {
    ($(holds $holds:block fails $fails:block)+) => {
        vec![$(
            (stringify!($holds), true, $crate::both_ways::report_of(|| $holds)),
            (stringify!($fails), false, $crate::both_ways::report_of(|| $fails)),
        )+]
    };
}
pub(crate) use rules;

/// Removes each `[file:line] `, which a list of JSON values cannot give.
pub fn without_lines(report: &str, file: &str) -> String {
    let marker = format!("[{file}:");
    let mut parts = report.split(&marker);
    let first = parts.next().unwrap().to_string();
    parts.fold(first, |text, part| text + part.split_once("] ").unwrap().1)
}

#[track_caller]
pub fn compare(
    folder: &Folder,
    arguments: &[&str],
    compiled: Compiled,
    clean: impl Fn(&str) -> String,
) {
    let bodies = compiled.iter().map(|(block, ..)| format!("{}\n", &block[1..block.len() - 1]));
    folder.write("rules.rs", String::from_iter(bodies));
    let run = folder.check(&[&["rules.rs"], arguments].concat());
    run.ends(1, &format!("{0} passed, {0} failed,", compiled.len() / 2));
    for ((rule, should_hold, compiled), interpreted) in compiled.iter().zip(run.reports()) {
        assert_eq!(compiled.is_none(), *should_hold, "{rule}: {compiled:?}");
        // The command also says in which round of a loop a rule has failed.
        let interpreted = interpreted.map(|it| {
            clean(if it.starts_with("in ") { it.split_once('\n').unwrap().1 } else { &it })
        });
        assert!(
            interpreted == *compiled,
            "{rule}\n\ncompiled:\n{}\n\ninterpreted:\n{}",
            compiled.as_deref().unwrap_or("ok"),
            interpreted.as_deref().unwrap_or("ok")
        );
    }
}

#[derive(Event, Debug, Clone, Deserialize)]
enum Disk {
    Opened { path: String, flags: Option<u32>, mode: Mode },
    Written(u32, f64),
    Closed,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
enum Mode {
    Read,
    Write,
}

#[derive(Event, Debug, Clone, Deserialize)]
struct Checkpoint {
    step: u64,
    is_last: bool,
    took: Duration,
    sizes: Vec<u32>,
    cell: (u32, String),
}

fn solver() {
    let block = |label: &str, size| Allocation {
        space: "Host".into(),
        label: label.into(),
        address: size,
        size,
    };
    let launch = |name: &str| {
        let event_id = next_event_id();
        emit(BeginParallelFor { name: name.into(), dev_id: 1, event_id });
        emit(EndParallelFor { event_id });
    };
    emit(AllocateData { alloc: block("7", 800) });
    emit(Disk::Opened { path: "out/1.h5".into(), flags: Some(2), mode: Mode::Write });
    for step in 0..3 {
        let _step = region("step");
        launch("advect");
        if step == 2 {
            let event_id = next_event_id();
            emit(BeginFence {
                name: "wait".into(),
                dev_id: 1,
                event_id,
                cause: FenceCause::ReadBack,
            });
            emit(EndFence { event_id });
        }
        emit(Disk::Written(step, 0.5 * f64::from(step)));
        let (took, cell) = (Duration::from_micros(1500), (step, "a".into()));
        emit(Checkpoint {
            step: step.into(),
            is_last: step == 2,
            took,
            sizes: vec![1, step],
            cell,
        });
    }
    launch("norm");
    emit(Disk::Closed);
    emit(DeallocateData { alloc: block("7", 800) });
}

#[test]
fn on_a_trace() {
    let folder = Folder::new(&[]);
    let ticks = std::sync::atomic::AtomicU64::new(0);
    let clock =
        move || Duration::from_millis(ticks.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    let path = folder.path("run.jsonl");
    Recorder::all().clock(clock).record(solver).save(&path).unwrap();
    let trace = Trace::loader().with::<Disk>().with::<Checkpoint>().load(&path).unwrap();
    let compiled = rules! {
        holds { contains_times!(trace, BeginParallelFor { name: "advect" }, 3); }
        fails { contains_times!(trace, BeginParallelFor { name: "advect" }, 37, "one for each {}", "step"); }
        holds { contains_times!(trace, BeginParallelFor | BeginFence { dev_id: not(HOST) }, 4..=5); }
        fails { contains_times!(trace, BeginParallelFor { name: starts_with("a") | "norm" }, le(1 << 1)); }
        holds { for step in trace.regions("step") { contains_none!(step, AllocateData | BeginDeepCopy); } }
        fails { for step in trace.regions(matchers::regex("^st")) { contains_none!(step, AllocateData | BeginFence); } }
        holds { for step in trace.regions("step").iter().take(2) { contains_none!(step, BeginFence); } }
        fails { contains_none!(trace.regions("step")[2], BeginFence { cause: FenceCause::ReadBack }); }
        holds { contains_none!(trace, BeginFence { cause: any_of([FenceCause::Explicit, FenceCause::Tool]) }); }
        fails { contains_in_order!(trace, [BeginFence { cause: FenceCause::Explicit, name: "wiat" }]); }
        holds { contains_in_order!(trace, [AllocateData { alloc: Allocation { label: "7", ?size } }, DeallocateData { alloc: Allocation { ?size } }]); }
        fails { contains_in_order!(trace, [AllocateData { alloc: Allocation { label: "7.0", size: gt(8 * 100) } }]); }
        holds { contains_exactly!(trace.only::<BeginParallelFor>(), [repeat(3, [BeginParallelFor { name: "advect" }]), _]); }
        fails { contains_exactly!(trace.only::<Disk>(), [Disk::Opened, repeat(2, [Disk::Written]), Disk::Closed]); }
        holds { contains_exactly!(trace.slice(2..5), [PushRegion, any_order([EndParallelFor, BeginParallelFor])]); }
        fails { contains_exactly!(trace.slice(..=1), [AllocateData]); }
        holds { for_every!(trace, BeginParallelFor { event_id: ?k } => [!BeginFence, EndParallelFor { event_id: ?k }]); }
        fails { for_every!(trace, BeginParallelFor { name: "advect" } => [BeginFence]); }
        holds { for_every!(trace, BeginParallelFor { name: "advect" } => shared [BeginFence]); }
        fails { for_every!(trace, PushRegion => [within(Duration::from_millis(5), [PopRegion])]); }
        holds { for_every!(trace, PushRegion => [within(Duration::from_millis(3) * 3, [PopRegion])]); }
        fails { for_every!(trace, BeginParallelScan => [PopRegion]); }
        holds { preceded_by!(trace, Disk::Written(_, _), [Disk::Opened, !Disk::Closed]); }
        fails { preceded_by!(trace, DeallocateData, [Disk::Opened, !Disk::Closed]); }
        holds { at_most_open!(trace, 1, PushRegion => PopRegion); }
        fails { at_most_open!(trace, 2, PushRegion => EndFence); }
        holds { in_same_order!(trace, BeginParallelFor { ?event_id }, EndParallelFor { ?event_id }); }
        fails { in_same_order!(trace, EndParallelFor { ?event_id }, BeginParallelFor { ?event_id }); }
        holds { find_all!(trace, [PushRegion, PopRegion]); }
        fails { find_all!(trace, [Disk::Closed, PopRegion]); }
        holds { happens_before!(trace, BeginParallelFor { name: "advect" }, BeginParallelFor { name: "norm" }); }
        fails { happens_before!(trace, BeginParallelFor { name: "norm" }, Disk::Closed); }
        holds { concurrent!(trace.assume_complete(), BeginParallelFor { name: "norm" }, Disk::Closed); }
        fails { concurrent!(trace, BeginParallelFor { name: "advect" }, BeginParallelFor { name: "norm" }); }
        holds { contains_in_order!(trace, [Checkpoint { step: ?a }, Checkpoint { step: ?b, is_last: true } if b == a + 2 && (b + 3) / 2 == 2]); }
        fails { contains_in_order!(trace, [Checkpoint { step: ?a }, Checkpoint { step: ?b } if b < a]); }
        holds { contains_times!(trace, Disk::Written(?n, ?x) if n as f64 / 2.0 == x, 3); }
        fails { contains_times!(trace, Disk::Written(|n| n % 2 == 0, near(0.4, 0.2)), 1); }
        holds { contains_in_order!(trace, [Disk::Opened { path: all_of((ends_with(".h5"), len(8))), flags: Some(2), mode: Mode::Write }]); }
        fails { contains_in_order!(trace, [Disk::Opened { path: contains("tmp"), flags: None, mode: Mode::Read }]); }
        holds { contains_times!(trace, Checkpoint { took: lt(Duration::from_millis(2)), sizes: has_element(2), cell: (?n, "a") }, 1); }
        fails { contains_in_order!(trace, [Checkpoint { step: 2, sizes: each(1), cell: (gt(5), _) }]); }
        holds { contains_none!(trace, Disk::Failed); }
        fails { contains_none!(trace, Disk::matcher()); }
        holds { contains_none!(trace, Checkpoint in Process { rank: gt(1000) }); }
        fails { contains_none!(trace, Checkpoint { step: ?s @ 1.. } in Process { rank: ?r } if r < 1000); }
    };
    compare(&folder, &[path.to_str().unwrap()], compiled, str::to_string);
}

fn shop() -> Vec<Value> {
    vec![
        json!({ "at": 10, "event": "order", "id": 7, "buyer": { "name": "ada", "tier": 2 }, "items": [{ "sku": "a-1" }], "total": 9.5 }),
        json!({ "at": 12, "event": "order", "id": "8", "buyer": { "name": "None" }, "items": [], "total": 120 }),
        json!({ "at": 30, "event": "paid", "id": 7.0, "error": null, "http.status": 200 }),
        json!({ "at": 95, "event": "paid", "id": 8, "error": "slow \u{1b}[31m", "http": { "status": 503 } }),
        json!({ "at": 99, "event": "audit", "detail": { "id": 9 }, "userName": "bob", "code": "404 Not Found", "big": u64::MAX }),
        json!(["not", "an", "object"]),
        json!({ "at": -1, "event": "stop", "ok": true, "order_no": 7 }),
    ]
}

#[test]
fn on_a_log() {
    let trace = shop();
    let folder = Folder::new(&[(
        "shop.jsonl",
        &String::from_iter(trace.iter().map(|line| format!("{line}\n"))),
    )]);
    let compiled = rules! {
        holds { for_every!(trace, { event: "order", ?id } => [{ event: "paid", ?id }]); }
        fails { for_every!(trace, { event: "order", ?id } => [{ event: "paid", ?id, error: null }]); }
        holds { for_every!(trace, { event: "order", ?id, at: ?a } => [{ event: "paid", ?id, at: ?b } if b - a <= 83]); }
        fails { for_every!(trace, { event: "order", ?id, at: ?a } => [{ event: "paid", ?id, at: ?b } if (b - a) / 2 <= 41]); }
        holds { contains_times!(trace, { "http.status": 200..600 }, 2); }
        fails { contains_none!(trace, { http.status: ge(500) }); }
        holds { contains_times!(trace, { buyer: { name: "ada", tier: 2 }, items: len(1), "items.0.sku": starts_with("a-") }, 1); }
        fails { contains_in_order!(trace, [{ buyer: { name: "eve", age: _ }, total: near(3.0, 1.0) }]); }
        holds { contains_times!(trace, { items: has_element(has_field("sku", "a-1")) }, 1); }
        fails { contains_in_order!(trace, [{ event: "order", buyer: ?b }, { event: "order", buyer: ?b }]); }
        holds { contains_times!(trace, { event: "order" | "stop" } | { ok: true } | { big: u64::MAX }, 4); }
        fails { contains_times!(trace, { event: "audit", at: lt(0) | 1000 }, 1); }
        holds { contains_none!(trace, { refund: _ }); }
        fails { contains_none!(trace, { event: "audit", id: 9 }); }
        holds { contains_none!(trace, { event: "paid", id: 9 }); }
        fails { contains_none!(trace, { user_name: _ }); }
        holds { contains_none!(trace, { code: 500 }); }
        fails { contains_none!(trace, { code: 404 }); }
        holds { contains_none!(trace, [{ event: "paid", ?id }, { event: "paid", ?id }]); }
        fails { contains_none!(trace, [{ event: "order", id: ?k }, { event: "stop", order: ?k }]); }
        holds { contains_none!(trace, { event: "order", total: is_null() }); }
        fails { contains_none!(trace, { buyer: { name: None } }); }
        holds { contains_exactly!(trace, [repeat(5, [{ at: gt(0) }]), _, { ok: not(false) }]); }
        fails { contains_exactly!(trace, [repeat(6, [{ at: gt(0) }]), _]); }
        holds { preceded_by!(trace, { event: "paid", ?id }, [{ event: "order", ?id }, !{ event: "paid", ?id }]); }
        fails { at_most_open!(trace, 1, { event: "order", ?id } => { event: "paid", ?id }); }
        holds { in_same_order!(trace, { event: "order", ?id }, { event: "paid", ?id }); }
        fails { contains_none!(trace, [{ at: ?a }, { at: ?b } if b < a]); }
    };
    compare(&folder, &["shop.jsonl"], compiled, |report| without_lines(report, "shop.jsonl"));
}
