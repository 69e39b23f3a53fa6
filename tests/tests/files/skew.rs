//! Claims about the events of several machines, whose clocks may differ.

use std::time::Duration;

use serde_json::{Value, json};
use wakeline::prelude::*;
use wakeline::{Failure, FailureKind, Trace};

use crate::merging::{mark, rank};
use crate::{assert_says, reloaded};

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn two_machines(first: &[(u64, Value)], second: &[(u64, Value)]) -> Trace {
    Trace::merge([rank(0, "a", first), rank(1, "b", second)]).unwrap()
}

/// An event of one of three kinds, with a key. A built-in type stands in for it.
fn event(kind: u32, key: u64) -> Value {
    json!({ "Record": { "dev_id": kind, "event_id": key } })
}

const ASK: u32 = 0;
const REPLY: u32 = 1;
const ABORT: u32 = 2;

#[track_caller]
fn assert_refused<T>(verdict: Result<T, Failure>, words: &str) {
    let failure = verdict.err().expect("it should be refused");
    assert_eq!(failure.kind(), FailureKind::Incomplete, "{failure}");
    assert_says(failure, words);
}

#[test]
fn an_order_between_machines_needs_a_bound_that_is_small_enough() {
    let job = two_machines(&[(10, mark("send"))], &[(15, mark("receive"))]);
    let order = pattern![ProfileEvent { name: "send" }, ProfileEvent { name: "receive" }];
    assert_refused(order.check(&job), "with_clock_skew");
    assert_refused(order.check(&job.assume_complete()), "5ms apart");
    assert_refused(order.check(&job.with_clock_skew(ms(5))), "may differ by 5ms");
    assert!(order.check(&job.with_clock_skew(ms(4))).is_ok());

    let backwards = pattern![ProfileEvent { name: "receive" }, ProfileEvent { name: "send" }];
    assert_refused(backwards.check_none(&job), "[rank 1] ProfileEvent { name: \"receive\" }");
    assert_refused(backwards.check(&job), "with_clock_skew");
    assert!(backwards.check_none(&job.with_clock_skew(ms(4))).is_ok());
    assert_refused(backwards.find_all(&job), "with_clock_skew");
}

#[test]
fn an_event_that_no_step_matches_can_hold_another_back() {
    let job = |times: [u64; 2]| {
        let held = [(times[0], event(ASK, 0)), (times[1], mark("c"))];
        two_machines(&[(20, mark("a"))], &held).with_clock_skew(ms(5))
    };
    let order = pattern![ProfileEvent { name: "a" }, ProfileEvent { name: "c" }];
    assert!(order.check_none(&job([9, 10])).is_ok());
    assert!(order.check_none(&job([12, 10])).is_ok());
    assert_refused(order.check_none(&job([18, 10])), "go back by 8ms");
    assert_refused(order.check_none(&job([20, 10])), "in the order of their times");
    let order = pattern![ProfileEvent { name: "a" }, ProfileEvent { name: "c" }];
    assert_refused(order.check_none(&job([18, 10]).only::<ProfileEvent>()), "go back by 8ms");
}

#[test]
fn a_smaller_bound_is_not_advised_where_none_would_help() {
    let job = |time| two_machines(&[(10, mark("a"))], &[(time, mark("b"))]).with_clock_skew(ms(0));
    let order = pattern![ProfileEvent { name: "a" }, within(ms(5), [ProfileEvent { name: "b" }])];
    assert!(order.check(&job(11)).is_ok());
    assert_refused(order.check(&job(10)), "with the same time");
    assert_refused(order.check(&job(15)), "exactly 5ms apart");
}

#[test]
fn a_slice_proves_nothing_about_the_events_near_its_ends() {
    let (first, second) =
        ([(0, mark("early")), (20, mark("cut"))], [(21, mark("near")), (40, mark("late"))]);
    let job = two_machines(&first, &second);
    let lacks =
        |part: &Trace, name: &str| pattern![ProfileEvent { name: { name } }].check_none(part);
    let has =
        |part: &Trace, name: &str| pattern![ProfileEvent { name: { name } }].check(part).map(drop);
    let words = "is a slice";

    assert_refused(lacks(&job.slice(..1), "near"), words);
    assert_refused(lacks(&job.slice(..1).assume_complete(), "late"), words);
    assert!(lacks(&job.slice(..1), "other").is_ok());
    assert!(has(&job.slice(..), "near").is_ok());

    let (loose, tight) = (job.with_clock_skew(ms(2)), job.with_clock_skew(ms(0)));
    assert!(lacks(&tight.slice(..1), "near").is_ok());
    assert!(lacks(&loose.slice(..1), "late").is_ok());
    assert_refused(lacks(&loose.slice(..1), "near"), words);
    assert!(has(&tight.slice(1..), "near").is_ok());
    assert!(has(&loose.slice(1..), "late").is_ok());
    assert_refused(has(&loose.slice(1..), "near"), words);
    assert_refused(pattern![ProfileEvent].check_exactly(&loose.slice(..1)), words);

    // The bound may come after the cut.
    assert!(lacks(&job.slice(..1).with_clock_skew(ms(0)), "near").is_ok());
    assert_refused(lacks(&tight.slice(..1).with_clock_skew(ms(2)), "near"), words);

    let ranks = loose.slice(..1).processes();
    assert!(lacks(&ranks[0], "near").is_ok() && lacks(&ranks[1], "late").is_ok());
    assert_refused(lacks(&ranks[1], "near"), words);
    assert_refused(lacks(&reloaded(&ranks[1]), "near"), words);
    assert_refused(has(&reloaded(&loose.slice(1..).processes()[1]), "near"), words);

    let one_machine = Trace::merge([rank(0, "a", &first), rank(1, "a", &second)]).unwrap();
    assert!(lacks(&one_machine.slice(..1), "near").is_ok());
}

#[test]
fn a_deadline_between_machines_needs_room_for_the_skew() {
    let job = two_machines(&[(10, mark("send"))], &[(30, mark("receive"))]).with_clock_skew(ms(3));
    let in_time = |limit| {
        pattern![ProfileEvent { name: "send" } => [within(ms(limit), [ProfileEvent { name: "receive" }])]].check(&job)
    };
    assert!(in_time(24).is_ok());
    assert_refused(in_time(22), "may differ by 3ms");
    assert_eq!(in_time(16).unwrap_err().kind(), FailureKind::Mismatch);
}

#[test]
fn claims_that_no_skew_can_change_need_no_bound() {
    let own = |key| [(1, event(ASK, key)), (2, event(REPLY, key)), (3, event(ABORT, key))];
    let (distinct, alike) = (two_machines(&own(1), &own(2)), two_machines(&own(1), &own(1)));
    contains_times!(alike, Record { dev_id: ASK }, 2);
    contains_none!(alike, [Record { dev_id: REPLY }, BeginFence, Record { dev_id: ASK }]);
    contains_in_order!(alike, [Record { dev_id: ASK }, Record { dev_id: REPLY }]);
    for_every!(alike, Record { dev_id: ASK } => [Record { dev_id: REPLY }]);
    let clean = pattern![
        Record { dev_id: ASK, event_id: ?k } => [!Record { dev_id: ABORT, event_id: ?k }, Record { dev_id: REPLY, event_id: ?k }]
    ];
    assert!(clean.check(&distinct).is_ok());
    assert_refused(clean.check(&alike), "with_clock_skew");
    for_every!(alike, Record { dev_id: ASK } in Process { ?rank } => [
        !Record { dev_id: ABORT } in Process { ?rank },
        Record { dev_id: REPLY } in Process { ?rank },
    ]);
}

#[test]
fn the_captures_are_those_of_a_match_that_no_skew_breaks() {
    let job = two_machines(&[(10, event(ASK, 0))], &[(11, event(REPLY, 1)), (20, event(REPLY, 2))]);
    let job = job.with_clock_skew(ms(2));
    assert_eq!(
        contains_in_order!(job, [Record { dev_id: ASK }, Record { dev_id: REPLY, event_id: ?k }]).k,
        2
    );
}

#[test]
fn a_limit_on_open_events_holds_if_it_has_room_for_the_skew() {
    let job = two_machines(
        &[(0, event(ASK, 1)), (10, event(REPLY, 1))],
        &[(11, event(ASK, 2)), (20, event(REPLY, 2))],
    );
    let pool =
        pattern![Record { dev_id: ASK, event_id: ?k } => [Record { dev_id: REPLY, event_id: ?k }]];
    assert_refused(pool.check_at_most_open(&job.with_clock_skew(ms(2)), 1), "1ms apart");
    assert!(pool.check_at_most_open(&job.with_clock_skew(ms(2)), 2).is_ok());
    assert!(pool.check_at_most_open(&job.with_clock_skew(ms(0)), 1).is_ok());
}

#[test]
fn events_with_no_times_or_out_of_their_trace_have_no_order() {
    let order = pattern![ProfileEvent { name: "a" }, ProfileEvent { name: "b" }];
    let untimed = Trace::merge(["a", "b"].map(|name| reloaded(&record(|| marker(name))))).unwrap();
    assert_refused(order.check(&untimed.with_clock_skew(ms(0))), "no times");
    contains_times!(untimed, ProfileEvent, 2);

    let job = two_machines(&[(10, mark("a"))], &[(15, mark("b"))]);
    let items = Vec::from_iter(job.of::<ProfileEvent>());
    let order = pattern![ProfileEvent { name: "a" }, ProfileEvent { name: "b" }];
    assert_refused(order.check(&items), "assert on the trace itself");
    contains_times!(job.of::<ProfileEvent>(), ProfileEvent, 2);
}

type Claim = Box<dyn Fn(&Trace) -> Result<(), Failure>>;

fn any(kind: u32) -> impl wakeline::matchers::Matcher<Record> {
    step!(Record { dev_id: kind })
}

fn of(kind: u32, key: Capture<u64>) -> impl wakeline::matchers::Matcher<Record> {
    step!(Record { dev_id: kind, event_id: key })
}

/// Each claim with its source.
fn claims() -> Vec<(&'static str, Claim)> {
    macro_rules! claim {
        ($method:ident($($limit:literal)?) $($pattern:tt)+) => {(
            stringify!($method $($pattern)+),
            Box::new(|trace: &Trace| pattern![$($pattern)+].$method(trace $(, $limit)?).map(drop)) as Claim,
        )};
    }
    /// The same on a slice, whose range may use the index of the only abort.
    macro_rules! on_slice {
        (|$abort:ident| $range:expr, $($claim:tt)+) => {{
            let (_, claim) = claim!($($claim)+);
            let sliced = move |trace: &Trace| {
                let aborts = pattern![any(ABORT)].positions(trace)?;
                // With several, the skew would also decide which one is the first.
                let &[$abort] = &aborts[..] else { return Ok(()) };
                claim(&trace.slice($range))
            };
            (stringify!($range, $($claim)+), Box::new(sliced) as Claim)
        }};
    }
    vec![
        on_slice!(|abort| ..abort, check_none() any(ASK)),
        on_slice!(|abort| ..=abort, check() any(ASK)),
        on_slice!(|abort| abort.., check() any(ASK), any(REPLY)),
        on_slice!(|abort| abort + 1.., check_none() any(REPLY)),
        on_slice!(|_abort| ..2, check_none() any(REPLY)),
        claim!(check() any(ASK), any(REPLY)),
        claim!(check() of(ASK, ?k), of(REPLY, ?k), any(ABORT)),
        claim!(check() any(ASK), !any(ABORT), any(REPLY)),
        claim!(check() !any(ABORT), any(ASK), !any(REPLY)),
        claim!(check() repeat(2, [of(ASK, ?k), of(REPLY, ?k)])),
        claim!(check() repeat(2, [of(ASK, ?k), !of(ABORT, ?k)]), any(REPLY)),
        claim!(check() any_order([any(ASK), [any(REPLY), any(ABORT)]]), within(ms(5), [any(ASK)])),
        claim!(check_none() any(ASK), any(REPLY)),
        claim!(check_none() of(ASK, ?k), !of(REPLY, ?k), of(ASK, ?k)),
        claim!(check_none() any(ASK), within(ms(4), [any(REPLY)])),
        claim!(check_none() of(ASK, ?k), of(ASK, ?l) if l < k),
        claim!(check_none() any(ASK), repeat(2, [within(ms(4), [any(REPLY)])])),
        claim!(check_exactly() any(ASK), _, any(REPLY)),
        claim!(check_in_same_order() of(ASK, ?k), of(REPLY, ?k)),
        claim!(check() any(ASK) => [any(REPLY)]),
        claim!(check() of(ASK, ?k) => [!of(ABORT, ?k), of(REPLY, ?k)]),
        claim!(check() any(ASK) => shared [!any(ABORT), any(REPLY)]),
        claim!(check() of(ASK, ?k) => shared [of(REPLY, ?l) if l >= k]),
        claim!(check() any(ASK) => [within(ms(6), [any(REPLY)])]),
        claim!(check() any(ASK) => [within(ms(6), [!any(ABORT)])]),
        claim!(check() any(ASK) => [any(ASK) | any(REPLY), !any(REPLY)]),
        claim!(check_preceded_by() of(REPLY, ?k) => [of(ASK, ?k), !of(ABORT, ?k)]),
        claim!(check_preceded_by() any(REPLY) => [within(ms(7), [any(ASK)]), any(ABORT)]),
        claim!(check_at_most_open(1) of(ASK, ?k) => [of(REPLY, ?k)]),
        claim!(check_at_most_open(2) any(ASK) => [any(REPLY)]),
        claim!(check_at_most_open(1) of(ASK, ?k) => [of(REPLY, ?l) if l >= k]),
    ]
}

/// Whatever passes under a bound must pass with the clocks shifted in any way that the bound allows.
#[test]
fn no_pass_is_broken_by_a_skew_within_the_bound() {
    let claims = claims();
    let (mut random, mut passes) = (fastrand::Rng::with_seed(18), vec![0; claims.len()]);
    for _ in 0..2500 {
        let mut machines = [(); 3].map(|()| Vec::new());
        for _ in 0..random.usize(2..7) {
            let own = (random.u64(0..24), event(random.u32(0..3), random.u64(0..2)));
            machines[random.usize(0..3)].push(own);
        }
        if random.u32(0..3) > 0 {
            machines.iter_mut().for_each(|events| events.sort_by_key(|(time, _)| *time));
        }
        let merged = |shifts: [u64; 3], names: [&str; 3]| {
            let shifted = |it: usize| {
                Vec::from_iter(
                    machines[it].iter().map(|(time, event)| (time + shifts[it], event.clone())),
                )
            };
            Trace::merge((0..3).map(|it| rank(it as u32, names[it], &shifted(it)))).unwrap()
        };
        let bound = [0, 2, 5, 30][random.usize(0..4)];
        let seen = merged([0; 3], ["a", "b", "c"]);
        let seen = if bound == 30 { seen } else { seen.with_clock_skew(ms(bound)) };
        let truths = [(); 8].map(|()| {
            let mut shift = || [0, bound, random.u64(0..=bound)][random.usize(0..3)];
            merged([shift(), shift(), shift()], ["a"; 3])
        });
        for ((source, claim), passes) in claims.iter().zip(&mut passes) {
            if claim(&seen).is_ok() {
                *passes += 1;
                for truth in &truths {
                    assert!(
                        claim(truth).is_ok(),
                        "{source} within {bound} on {machines:?}, but not on\n{truth}"
                    );
                }
            }
        }
    }
    assert!(passes.iter().all(|&count| count > 0), "some claim never passed: {passes:?}");
}
