//! A saved trace keeps its doubts.

use wakeline::UntypedEvent;
use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;
use wakeline_tests::ran_alone;

use crate::Job::{Done, Failed};
use crate::{assert_refused, reloaded, stray, text_of};

#[test]
fn events_that_were_not_heard_stay_a_doubt_for_their_type_and_stretch() {
    if ran_alone() {
        return;
    }
    let live = record(|| {
        drop(region("clean"));
        let _second = region("dirty");
        stray(Failed(1));
    });
    for loaded in [reloaded(&live), reloaded(&reloaded(&live))] {
        assert_refused(pattern![Failed(_)].check_none(&loaded), "Failed(1)");
        assert_refused(pattern![Failed(_)].check_none(&loaded.regions("dirty")[0]), "no scope");
        contains_none!(loaded.regions("clean")[0], Failed(_));
        contains_none!(loaded, BeginFence);
        assert_eq!(loaded.unscoped(), 1);
    }
    let untyped = Trace::loader().read(text_of(&live).as_bytes()).unwrap();
    assert_refused(pattern![UntypedEvent { name: "Job" }].check_none(&untyped), "no scope");
    contains_none!(untyped, UntypedEvent { name: "Other" });
    contains_none!(reloaded(&live.assume_complete()), Failed(_));
}

#[test]
fn so_do_the_types_that_a_filter_dropped() {
    let loaded = reloaded(&Recorder::all().filter(named("kept")).record(|| emit(Done(1))));
    assert_refused(pattern![Done(_)].check_none(&loaded), "filter dropped");
    contains_none!(loaded, ProfileEvent);
}

#[test]
fn so_does_the_lack_of_a_subscriber() {
    if ran_alone() {
        return;
    }
    assert_refused(pattern![TracingEvent].check_none(&reloaded(&record(|| ()))), "subscriber");
    let unheard = reloaded(&record(|| ()));
    assert_refused(
        pattern![UntypedEvent { name: "TracingEvent" }].check_none(&unheard),
        "subscriber",
    );
    contains_none!(unheard, UntypedEvent);
    contains_exactly!(unheard.only::<UntypedEvent>(), []);
    wakeline::tracing::init();
    contains_none!(reloaded(&record(|| ())), TracingEvent);
}

#[test]
fn a_file_of_version_1_is_doubted_for_all_that_it_does_not_rule_out() {
    let file = |header: &str, unscoped| {
        let text = format!(
            "{{\"format\":\"wakeline-trace\",\"version\":1{header}}}\n{{\"end\":{{\"events\":0,\"unscoped\":{unscoped}}}}}\n"
        );
        Trace::loader().read(text.as_bytes()).unwrap()
    };
    contains_none!(file("", 0), BeginFence);
    assert_refused(pattern![BeginFence].check_none(&file("", 9)), "lacks 9 event(s)");
    assert_refused(
        pattern![BeginFence].check_none(&file(",\"filtered\":true", 0)),
        "filter dropped",
    );
}

#[test]
fn the_words_of_a_doubt_stay_text() {
    let header = r#"{"format":"wakeline-trace","version":2,"doubts":[{"cause":"unscoped","problem":"\u001b[2J","from":0,"to":0}]}"#;
    let loaded = Trace::loader()
        .read(format!("{header}\n{{\"end\":{{\"events\":0}}}}\n").as_bytes())
        .unwrap();
    assert_refused(pattern![BeginFence].check_none(&loaded), r"\u{1b}[2J");
}
