use wakeline::matchers::{ge, regex, starts_with};
use wakeline::prelude::*;
use wakeline::{Filter, IntoFilter};

use crate::{Tick, block, copy, fence, kernel, on_another_thread, outline, panic_message};

fn kept<M>(filter: impl IntoFilter<M>, work: impl FnOnce()) -> String {
    outline(&Recorder::all().filter(filter).record(work))
}

fn markers<M>(filter: impl IntoFilter<M>, work: impl FnOnce()) -> String {
    outline(&Recorder::<ProfileEvent>::new().filter(filter).record(work))
}

fn launches() {
    kernel("axpy", 1, || marker("a"));
    kernel("axpy 2", 2, || marker("b"));
    fence("wait", 2, FenceCause::Explicit);
}

fn nested() {
    marker("1");
    let outer = region("solve");
    marker("2");
    drop(region("inner"));
    drop(region("solve"));
    marker("3");
    drop(outer);
    marker("4");
    let _again = region("solve");
    marker("5");
}

#[test]
fn by_name() {
    assert_eq!(kept(named("axpy"), launches), "BeginParallelFor");
    assert_eq!(kept(named(regex("^a")), launches), "BeginParallelFor a BeginParallelFor");
    assert_eq!(kept(named(String::from("xpy")), launches), "");
}

#[test]
fn a_views_label_names_its_allocations_and_copies() {
    let work = || {
        emit(AllocateData { alloc: block("Host", "x", 8) });
        copy("y", "x", 8);
    };
    assert_eq!(kept(named("x"), work), "AllocateData BeginDeepCopy");
    assert_eq!(kept(named("y"), work), "BeginDeepCopy");
    assert_eq!(kept(named("Host"), work), "");
}

#[test]
fn by_id_type_and_space() {
    assert_eq!(kept(with_id(2), launches), "BeginFence EndFence");
    assert_eq!(kept(with_id(ge(3)), launches), "");
    assert_eq!(kept(of_type::<ProfileEvent>(), launches), "a b");
    assert_eq!(kept(on_space(2), launches), "BeginParallelFor BeginFence");
}

#[test]
fn fields_of_custom_events_count_too() {
    #[derive(Event, Debug, Clone)]
    struct Custom {
        name: String,
        dev_id: u32,
        event_id: u64,
    }

    let work = || emit(Custom { name: "c".into(), dev_id: 1, event_id: 2 });
    assert_eq!(kept(named("c") & on_space(1) & with_id(2), work), "Custom");
    assert_eq!(kept(named("d") | on_space(2) | with_id(1), work), "");
}

#[test]
fn steps_and_closures_are_filters() {
    assert_eq!(kept(ProfileEvent::matcher().name("b"), launches), "b");
    assert_eq!(kept(step!(BeginFence { dev_id: 2 }), launches), "BeginFence");
    assert_eq!(kept(step!(BeginFence { dev_id: 1 }), launches), "");
    assert_eq!(kept(|tick: &Tick| tick.0 > 1, || (0..3).for_each(|it| emit(Tick(it)))), "Tick");
}

#[test]
fn and_or_not() {
    assert_eq!(kept(on_space(2).and(named(starts_with("ax"))), launches), "BeginParallelFor");
    assert_eq!(kept(named("b").or(step!(EndFence)), launches), "b EndFence");
    for filter in [named("a").not(), !named("a"), discard(named("a"))] {
        assert_eq!(markers(filter, launches), "b");
    }
    let both = Recorder::<ProfileEvent>::new().filter(in_region("solve")).filter(!named("3"));
    assert_eq!(outline(&both.record(nested)), "2 5");
}

#[test]
fn a_pair_follows_every_begin_that_it_accepts() {
    let overlapping = || {
        for (event_id, name) in [(0, "yes"), (1, "no"), (2, "yes")] {
            emit(BeginParallelFor { name: name.into(), dev_id: 0, event_id });
        }
        emit(EndFence { event_id: 0 });
        on_another_thread(|| {
            [0, 1, 2, 2].into_iter().for_each(|event_id| emit(EndParallelFor { event_id }))
        });
    };
    let trace = Recorder::all().filter(pair(named("yes"))).record(overlapping);
    contains_exactly!(
        trace,
        [
            BeginParallelFor { event_id: 0 },
            BeginParallelFor { event_id: 2 },
            EndParallelFor { event_id: 0 },
            EndParallelFor { event_id: 2 },
        ]
    );
}

#[test]
fn a_pair_works_when_only_the_end_is_listed() {
    let ends = Recorder::<EndParallelFor>::new().filter(pair(on_space(2))).record(launches);
    assert_eq!(ends.to_vec(), [EndParallelFor { event_id: 1 }]);
}

#[test]
fn a_pair_follows_allocations() {
    let frees = Recorder::<DeallocateData>::new().filter(pair(named("x"))).record(|| {
        ["x", "y"].iter().for_each(|label| emit(AllocateData { alloc: block("Host", label, 8) }));
        ["y", "x", "x"]
            .iter()
            .for_each(|label| emit(DeallocateData { alloc: block("Host", label, 8) }));
    });
    assert_eq!(frees.to_vec(), [DeallocateData { alloc: block("Host", "x", 8) }]);
}

#[test]
fn a_region_has_an_inside_and_a_boundary() {
    assert_eq!(kept(in_region("solve"), nested), "2 (inner ) (solve ) 3 5");
    assert_eq!(kept(region_boundary("solve"), nested), "(solve ) (solve )");
    assert_eq!(kept(in_region("missing"), nested), "");
}

#[test]
fn a_stateful_filter_sees_its_boundaries_whatever_it_is_joined_with() {
    let marker_only = of_type::<ProfileEvent>;
    assert_eq!(markers(in_region("solve"), nested), "2 3 5");
    assert_eq!(kept(marker_only().and(in_region("solve")), nested), "2 3 5");
    assert_eq!(markers(of_type::<PushRegion>().or(in_region("solve")), nested), "2 3 5");
    assert_eq!(markers(!in_region("solve"), nested), "1 4");
    assert_eq!(kept(pair(named("solve") & in_region("solve")), nested), "(solve )");
}

#[test]
fn regions_nest_per_thread_and_pass_to_scopes_taken_inside_them() {
    let work = || {
        let before = current_scope();
        let _solve = region("solve");
        std::thread::scope(|threads| {
            _ = threads.spawn(|| {
                before.enter(|| {
                    marker("unrelated");
                    emit(PopRegion);
                })
            })
        });
        on_another_thread(|| {
            marker("child");
            drop(region("solve"));
            on_another_thread(|| marker("grandchild"));
        });
        marker("own");
    };
    assert_eq!(kept(in_region("solve"), work), "child (solve ) grandchild own");
    assert_eq!(kept(region_boundary("solve"), work), "(solve )");
}

#[test]
fn a_scope_leaves_a_region_when_that_region_ends() {
    let work = || {
        let first = region("solve");
        let scope = current_scope();
        drop(first);
        let _second = region("solve");
        std::thread::spawn(move || scope.enter(|| marker("late"))).join().unwrap();
    };
    assert_eq!(kept(in_region("solve"), work), "");
}

#[test]
fn a_section_switches_on_and_off_for_all_threads() {
    let work = || {
        let (io, other) = (section("io"), section("other"));
        marker("1");
        io.start();
        other.start();
        on_another_thread(|| marker("2"));
        other.stop();
        marker("3");
        io.stop();
        marker("4");
        io.start();
        drop(io);
        marker("5");
        let again = section("io");
        again.start();
        marker("6");
        again.stop();
    };
    assert_eq!(kept(in_section("io"), work), "2 3 DestroyProfileSection 6");
    assert_eq!(markers(in_section("other"), work), "2");
}

#[test]
fn a_filter_describes_itself() {
    let filter: Filter = !pair(on_space(1)) | in_region("solve");
    assert_eq!(filter.to_string(), "(not pair(on_space(1)) or in_region(\"solve\"))");
}

fn request() {
    let (io, _unused) = (section("io"), section("unused"));
    io.start();
    let _request = region("request");
    kernel("axpy", 1, || marker("served"));
}

#[test]
fn a_filter_that_never_opened_proves_no_absence() {
    let record = |filter| Recorder::all().filter(filter).record(request);
    let absences: [fn(&Trace); 5] = [
        |trace| contains_none!(trace, BeginFence),
        |trace| contains_times!(trace, BeginFence, 0),
        |trace| contains_in_order!(trace, [!BeginFence]),
        |trace| contains_exactly!(trace.only::<BeginFence>().slice(0..0), []),
        |trace| contains_none!(trace.iter(), BeginFence),
    ];
    let region = r#"the region "reqest" never opened (it saw ["request"])"#;
    for (right, misspelt, cause) in [
        (in_region("request"), in_region("reqest"), region),
        (region_boundary("request"), region_boundary("reqest"), region),
        (!!in_region("request"), !!in_region("reqest"), region),
        (named("axpy") | in_region("request"), named("axpy") | in_region("reqest"), region),
        (pair(in_region("request")), pair(in_region("reqest")), region),
        (in_section("io"), in_section("oi"), r#"the section "oi" never started"#),
        (in_section("io"), in_section("unused"), r#"the section "unused" never started"#),
        (pair(named("axpy")), pair(named("apxy")), r#"no pair(named("apxy")) ever began"#),
    ] {
        let (right, misspelt) = (record(right), record(misspelt));
        for absence in absences {
            absence(&right);
            absence(&misspelt.assume_complete());
            let report = panic_message(|| absence(&misspelt));
            assert!(report.contains(cause), "{report}");
        }
    }
}

#[test]
fn a_filter_that_never_opened_still_proves_presence() {
    let trace = Recorder::all().filter(in_region("request") | in_region("retry")).record(request);
    contains_in_order!(trace, [BeginParallelFor, EndParallelFor]);
    panic_message(|| contains_in_order!(trace, [BeginParallelFor, !BeginFence, EndParallelFor]));
}

#[test]
fn a_region_that_is_left_out_need_not_open() {
    let trace = Recorder::all().filter(discard(in_region("warm-up"))).record(request);
    contains_none!(trace, BeginFence);
    panic_message(|| contains_none!(trace, ProfileEvent));
}
