//! The command keeps only some keys of a log, and tests them by a plan. On random logs that must give what the
//! macros give on whole JSON values.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use wakeline::prelude::*;

use crate::Folder;
use crate::both_ways::{report_of, without_lines};

const KEYS: [&str; 10] =
    ["kind", "kind", "id", "id", "ID", "user", "user.id", "user_id", "tags", "other"];

fn value(random: &mut Rng, depth: usize) -> Value {
    match random.usize(0..if depth < 2 { 12 } else { 9 }) {
        0..3 => random.u8(0..3).into(),
        3..6 => ["a", "b", "1", "1 s", "None"][random.usize(0..5)].into(),
        6 => json!(1.0),
        7 => [json!(null), json!(true), json!(-1), json!(1_u64 << 40)][random.usize(0..4)].clone(),
        8 => json!([random.u8(0..2), { "id": 1 }]),
        _ => object(random, depth + 1),
    }
}

fn object(random: &mut Rng, depth: usize) -> Value {
    let members = (0..random.usize(0..4))
        .map(|_| (KEYS[random.usize(0..KEYS.len())].into(), value(random, depth)));
    Value::Object(Map::from_iter(members))
}

macro_rules! rules {
    ($($rule:expr;)+) => { vec![$((stringify!($rule), report_of(|| _ = $rule))),+] };
}

#[test]
fn random_logs_give_the_verdicts_and_reports_of_the_macros() {
    let (mut random, folder, mut held) = (Rng::with_seed(18), Folder::new(&[]), [0; 2]);
    for _ in 0..150 {
        let trace = Vec::from_iter((0..random.usize(1..7)).map(|_| object(&mut random, 0)));
        let log = String::from_iter(trace.iter().map(|line| format!("{line}\n")));
        let compiled = rules! {
            contains_none!(trace, { id: 1 });
            contains_none!(trace, { kind: "a", id: ge(1) });
            contains_none!(trace, { id: _, kind: 1 });
            contains_none!(trace, { user.id: 1 | "a" });
            contains_none!(trace, { user: { id: not(0) } });
            contains_none!(trace, { user: { kind: 1 } | 2 });
            contains_none!(trace, { "tags.1.id": 1 });
            contains_none!(trace, { tags: { "0": 1 } });
            contains_none!(trace, { tags: len(2), kind: null });
            contains_none!(trace, [{ id: ?k }, { id: ?k }]);
            contains_none!(trace, [{ user: { id: ?k @ lt(2) } }, { kind: ?k }]);
            contains_times!(trace, { kind: contains("a") }, 0..2);
            contains_in_order!(trace, [{ kind: ?k }, !{ id: 0 }, { user: ?k, id: _ }]);
            for_every!(trace, { kind: "a" | 0 } => [{ user: { id: _ } } | { id: 2 }]);
        };
        folder.write("log", &log);
        // Each rule keeps other keys by itself than it does beside the rest.
        let alone = random.usize(0..compiled.len());
        for chosen in [&compiled[..], &compiled[alone..=alone]] {
            let arguments =
                Vec::from_iter(chosen.iter().flat_map(|(rule, _)| ["-e", *rule]).chain(["log"]));
            let reports = folder.check(&arguments).reports();
            assert_eq!(reports.len(), chosen.len());
            for ((rule, compiled), interpreted) in chosen.iter().zip(reports) {
                // The command alone refuses a key that no line has, and a test that fits no value.
                let slips = ["no line has the key", "this tests ", "an array has no keys"];
                let is_slip = |report: &String| slips.iter().any(|it| report.starts_with(it));
                if !interpreted.as_ref().is_some_and(is_slip) {
                    assert_eq!(
                        interpreted.map(|it| without_lines(&it, "log")),
                        *compiled,
                        "{rule} on\n{log}"
                    );
                    held[usize::from(compiled.is_none())] += 1;
                }
            }
        }
    }
    assert!(held.iter().all(|&count| count > 300), "{held:?}");
}
