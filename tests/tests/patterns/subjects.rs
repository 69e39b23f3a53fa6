//! What the macros can be pointed at.

use std::collections::VecDeque;
use std::sync::Mutex;

use pulldown_cmark::{Event as Md, HeadingLevel, Parser, Tag, TagEnd};
use wakeline::prelude::*;

use crate::support::Letter::{A, B};
use crate::support::{Checkpoint, Order, checkpoint, fails, fence, kernel, log, placed};

#[test]
fn collections_are_borrowed() {
    let events = log("A B");
    contains_exactly!(events, [A, B]);
    contains_exactly!(&events, [A, B]);
    contains_exactly!(events[1..], [B]);
    contains_exactly!([A(0), B(0)], [A, B]);
    contains_exactly!(VecDeque::from(events.clone()), [A, B]);
    contains_exactly!(Mutex::new(events.clone()).lock().unwrap(), [A, B]);
    contains_exactly!([Box::new(A(0))], [A]);
    contains_exactly!([Box::new(A(0))].iter(), [A]);
    contains_exactly!([&A(0)].iter(), [A]);
    fails!(contains_exactly!(events, [B, A]));
    assert_eq!(events.len(), 2);
}

#[test]
fn iterators_of_values_and_of_references_are_consumed() {
    let events = log("A B A");
    contains_exactly!(events.iter().skip(1), [B, A]);
    contains_exactly!(events.clone().into_iter().rev(), [A, B, A]);
    let (sender, receiver) = std::sync::mpsc::channel();
    sender.send(A(1)).unwrap();
    contains_exactly!(receiver.try_iter(), [A(1)]);
    fails!(contains_in_order!(events.iter().skip(1), [A, B]));
}

#[test]
fn a_foreign_enum_with_lifetimes_needs_only_debug() {
    let text = String::from("# Title\n\nSee [the docs](docs.html), or *ask*.\n\n## Title");
    let found = contains_in_order!(Parser::new(&text), [
        Md::Start(Tag::Heading { level: ?level }),
        Md::Text(?title),
        Md::End(TagEnd::Heading(?level)),
        Md::Start(Tag::Link { dest_url: ends_with(".html") }),
        Md::Text("the docs"),
        Md::Text(?title),
    ]);
    assert_eq!((found.level, &*found.title), (HeadingLevel::H1, "Title"));
    for_every!(Parser::new(&text), Md::Start(Tag::Emphasis) => [Md::End(TagEnd::Emphasis)]);
    fails!(contains_in_order!(
        Parser::new(&text),
        [Md::Start(Tag::Heading { level: HeadingLevel::H3 })]
    ));
}

#[test]
fn a_generic_enum_takes_its_arguments_from_the_subject() {
    let results: Vec<Result<f64, String>> = vec![Ok(0.5), Err("full".into()), Ok(0.5)];
    contains_in_order!(results, [Ok(?x @ |x| x.is_finite()), Err(|e| e.len() == 4), Ok(?x) if x.sqrt() > 0.7]);
    fails!(contains_in_order!(results, [Err(|e| e.is_empty())]));
}

#[test]
fn a_trace_holds_structs_and_enums() {
    let trace = record(|| {
        let _solve = region("solve");
        kernel("axpy 1", 7);
        emit(placed(1, 2.0));
        emit(checkpoint(3));
    });
    let found = contains_exactly!(trace, [
        PushRegion { name: "solve" },
        BeginParallelFor { name: regex("^axpy"), dev_id: 7, event_id: ?k },
        EndParallelFor { event_id: ?k },
        Order::Placed,
        Checkpoint { step: gt(0), path: ends_with(".h5") },
        PopRegion,
    ]);
    assert_eq!(found.k, 0);
    contains_exactly!(trace.only::<Checkpoint>(), [Checkpoint { step: 3 }]);
    contains_exactly!(trace.of::<Order>(), [Order::Placed]);
    contains_exactly!(trace.iter().skip(4), [Checkpoint, PopRegion]);
    contains_none!(trace, Order::Closed);
    fails!(contains_none!(trace, Order::Placed));
}

#[event_set]
#[derive(PartialEq)]
enum Solver {
    BeginFence,
    Saved(crate::support::Checkpoint),
    #[cfg(any())]
    Absent,
}

#[test]
fn a_set_is_matched_by_its_members() {
    let trace = Recorder::<Solver>::new().record(|| {
        kernel("left out", 0);
        fence("sync", 0);
        emit(checkpoint(1));
    });
    contains_exactly!(trace, [BeginFence, Checkpoint]);
    let events = trace.to_vec();
    assert_eq!(events[1], Solver::from(checkpoint(1)));
    contains_exactly!(events, [BeginFence, Solver::Saved(Checkpoint { step: 1 })]);
    contains_exactly!(events.iter(), [BeginFence, Checkpoint]);
    fails!(contains_exactly!(events, [Checkpoint, BeginFence]));
}

#[test]
fn a_macro_of_the_user_can_pass_on_fragments() {
    macro_rules! followed {
        ($events:expr, $first:path, $second:pat, $variant:ident of $ty:ty, $value:expr) => {
            contains_in_order!(
                $events,
                [$first, $second, <$ty>::matcher().$variant().field0($value)]
            )
        };
    }
    let events = [Order::Closed, Order::Paid(1), Order::Refunded(2)];
    followed!(events, Order::Closed, Order::Paid(1), refunded of Order, 1 + 1);
    fails!(followed!(events, Order::Closed, Order::Paid(2), refunded of Order, 2));
}
