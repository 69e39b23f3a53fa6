//! Users' events, with and without their types.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use wakeline::prelude::*;
use wakeline::{Label, Trace, UntypedEvent, has_field};

use crate::*;

fn load_as<E: Event + DeserializeOwned>(live: &Trace) -> wakeline::Result<Trace> {
    Trace::loader().with::<E>().read(text_of(live).as_bytes())
}

#[track_caller]
fn assert_survive<E: Event + DeserializeOwned + PartialEq>(events: &[E]) {
    let live = record(|| events.iter().cloned().for_each(emit));
    assert_eq!(load_as::<E>(&live).unwrap().only::<E>().to_vec(), events);
    assert_eq!(load_as::<E>(&reloaded(&live)).unwrap().only::<E>().to_vec(), events);
}

#[derive(Event, Debug, Clone, PartialEq, Deserialize)]
struct Holder<T>(T);

#[derive(Event, Debug, Clone, PartialEq, Deserialize)]
enum Order {
    Placed { id: u32, total: f64 },
    Paid(u32),
    Split(u32, Vec<Order>),
    Closed,
}

fn orders() -> Vec<Order> {
    let inner = vec![Order::Closed, Order::Paid(1), Order::Placed { id: 2, total: -0.0 }];
    vec![Order::Placed { id: 7, total: 0.1 }, Order::Paid(7), Order::Split(1, inner), Order::Closed]
}

#[test]
fn every_shape_of_event_loads_typed() {
    #[derive(Event, Debug, Clone, PartialEq, Deserialize)]
    struct Unit;
    #[derive(Event, Debug, Clone, PartialEq, Deserialize)]
    struct Scalars {
        limits: (u64, i64),
        most: u64,
        least: i64,
        single: f32,
        r#type: Label,
        #[event(nested)]
        block: Allocation,
        #[event(nested)]
        order: Order,
    }

    assert_survive(&[Unit]);
    assert_survive(&orders());
    let (most, least, block) = (u64::MAX, i64::MIN, Allocation::default());
    let (limits, r#type, order) = ((most, least), AWKWARD.into(), Order::Paid(1));
    assert_survive(&[Scalars { limits, most, least, single: 0.1, r#type, block, order }]);
}

#[test]
fn fields_load_from_what_debug_prints() {
    assert_survive(&[Holder(orders())]);
    assert_survive(&[Holder(None), Holder(Some(None)), Holder(Some(Some(AWKWARD.to_owned())))]);
    assert_survive(&[Holder((u128::MAX, i128::MIN, '\'', '\n', (), [1e300, f64::NEG_INFINITY]))]);
    assert_survive(&[Holder(BTreeMap::from([(1, "a: b".to_owned())])), Holder(BTreeMap::new())]);
    assert_survive(&[Holder(BTreeSet::from([true, false]))]);
    assert_survive(&[Holder(PathBuf::from("out dir/3.h5"))]);
    assert_survive(&[Holder("127.0.0.1:80".parse::<SocketAddr>().unwrap())]);
    assert_survive(&[Holder(Holder(vec![FenceCause::Timer]))]);
    assert_survive(&[0, 7, 1500, 1_000_001, u64::MAX].map(Duration::from_nanos).map(Holder));
    assert_survive(&[Holder(f64::INFINITY), Holder(5e-324), Holder(1.0)]);
    assert!(
        load_as::<Holder<f32>>(&record(|| emit(Holder(f32::NAN)))).unwrap().only::<Holder<f32>>()
            [0]
        .0
        .is_nan()
    );
}

#[test]
fn ipv6_addresses_load_wherever_they_stand() {
    for text in ["::", "::1", "fe80::", "::ffff:1.2.3.4"] {
        let address: IpAddr = text.parse().unwrap();
        let socket = SocketAddr::new(address, 80);
        assert_survive(&[Holder((
            Some(address),
            vec![socket],
            BTreeMap::from([(address, socket)]),
        ))]);
        assert_survive(&[Holder((
            BTreeMap::from([(socket, address)]),
            BTreeMap::from([([1], 2)]),
        ))]);
    }
}

#[test]
fn a_struct_or_a_variant_with_empty_brackets_loads() {
    #[derive(Debug, Clone, PartialEq, Deserialize)]
    struct Braces {}
    #[derive(Debug, Clone, PartialEq, Deserialize)]
    struct Parentheses();
    #[derive(Debug, Clone, PartialEq, Deserialize)]
    enum Variant {
        Braces {},
        Parentheses(),
    }

    assert_survive(&[Holder((
        Braces {},
        Parentheses(),
        Variant::Braces {},
        Variant::Parentheses(),
    ))]);
    let other = record(|| emit(Holder(Parentheses())));
    assert_says(load_as::<Holder<Braces>>(&other).unwrap_err(), "does not fit");
}

#[test]
fn a_wrong_value_for_a_type_that_holds_itself_is_an_error() {
    #[derive(Debug, Clone, PartialEq, Deserialize)]
    struct List(Option<Box<List>>);
    #[derive(Debug, Clone, PartialEq, Deserialize)]
    enum Chain {
        Link(Option<Box<Chain>>),
    }

    let right = (List(Some(Box::new(List(None)))), Chain::Link(None));
    assert_survive(&[Holder(right.clone())]);
    let text = text_of(&record(|| emit(Holder(right))));
    for (part, wrong) in [("List(None)", "7"), ("Link(None)", "Link"), ("Link(None)", "Link(1, 2)")]
    {
        let loader = Trace::loader().with::<Holder<(List, Chain)>>();
        assert_says(loader.read(text.replace(part, wrong).as_bytes()).unwrap_err(), "does not fit");
    }
}

#[test]
fn later_events_of_a_type_load_like_its_first() {
    #[derive(Event, Debug, Clone, PartialEq, Deserialize)]
    struct Flat {
        count: i64,
        ratio: f64,
        is_on: bool,
        note: String,
    }

    let flat =
        |count, ratio, note: &str| Flat { count, ratio, is_on: count < 0, note: note.into() };
    let events =
        [flat(1, 1.0, ""), flat(-2, 2.0, "a:b,}"), flat(3, 1e-7, "$"), flat(4, 0.1, AWKWARD)];
    assert_survive(&events);
    let live = record(|| events.into_iter().for_each(emit));
    assert_eq!(reloaded(&live).to_string(), live.to_string());
}

#[test]
fn a_tuple_survives_the_reordering_of_its_keys() {
    #[derive(Event, Debug, Clone, Deserialize)]
    struct Pair(u8, u8);

    let text = text_of(&record(|| (0..2).for_each(|_| emit(Pair(1, 2)))));
    let swapped = text.replace(r#""0":1,"1":2"#, r#""1":2,"0":1"#);
    assert_ne!(swapped, text);
    let loaded = Trace::loader().with::<Pair>().read(swapped.as_bytes()).unwrap();
    contains_exactly!(loaded, [Pair(1, 2), Pair(1, 2)]);
}

#[test]
fn an_unnamed_type_keeps_its_fields() {
    let live = record(|| orders().into_iter().for_each(emit));
    let loaded = reloaded(&live);
    assert_eq!(loaded.to_string(), live.to_string());
    let placed = |id| {
        pattern![UntypedEvent {
            name: "Order",
            variant: Some("Placed"),
            fields: has_field("id", id)
        }]
        .check(&loaded)
        .is_ok()
    };
    assert_eq!([7, 8].map(placed), [true, false]);
}

#[test]
fn a_search_for_an_unnamed_type_is_refused() {
    #[event_set]
    enum Both {
        Order,
        PushRegion,
    }

    let loaded = reloaded(&record(|| emit(Order::Closed)));
    let advice = "load it with `Trace::loader().with::<Order>()`";
    assert_panics(advice, || contains_none!(loaded, Order::Closed));
    assert_panics(advice, || contains_none!(loaded.events(), Order::Closed));
    assert_panics(advice, || contains_in_order!(loaded, [!Order::Closed]));
    assert_panics(advice, || drop(loaded.of::<Order>()));
    assert_panics(advice, || drop(loaded.only::<Order>()));
    assert_panics(advice, || drop(loaded.only::<Both>()));
    contains_none!(loaded, Checkpoint);
}

#[test]
fn a_users_type_may_share_its_name_with_a_built_in_one() {
    #[derive(Event, Debug, Clone, PartialEq, Deserialize)]
    struct Record(u8);

    let live = record(|| {
        emit(Record(1));
        emit(wakeline::events::Record::default());
    });
    contains_exactly!(load_as::<Record>(&live).unwrap(), [Record(1), wakeline::events::Record]);
    contains_times!(reloaded(&live), wakeline::events::Record, 1);
}

#[test]
fn two_types_of_one_name_are_not_mixed_up() {
    let live = record(|| {
        emit(Holder(1_u8));
        emit(Holder(2_u16));
    });
    assert_says(load_as::<Holder<u8>>(&live).unwrap_err(), "would load as one type; name both");
    let both = Trace::loader().with::<Holder<u16>>().with::<Holder<u8>>();
    let loaded = both.read(text_of(&live).as_bytes()).unwrap();
    assert!(loaded[0].is::<Holder<u8>>() && loaded[1].is::<Holder<u16>>());
    let third = text_of(&record(|| emit(Holder(3_u32))));
    assert_says(both.read(third.as_bytes()).unwrap_err(), "more than one of the named types");
}

#[test]
fn an_event_that_does_not_fit_gives_its_line() {
    #[derive(Event, Debug, Clone, Deserialize)]
    struct Checkpoint {
        step: u8,
    }

    let live = record(|| {
        [1, 300].map(|step| crate::Checkpoint { step, files: vec![] }).into_iter().for_each(emit)
    });
    contains_exactly!(load_as::<Checkpoint>(&live.slice(..1)).unwrap(), [Checkpoint { step: 1 }]);
    let error = load_as::<Checkpoint>(&live).unwrap_err();
    assert_says(&error, "line 3: the event does not fit");
    assert_says(&error, "integer `300`, expected u8; it is Checkpoint { step: 300, files: [] }");
}

#[test]
fn debug_text_of_any_depth_is_refused_without_a_crash() {
    let deep = VERSION_1.replace(r#"[\"a.h5\"]"#, &"[".repeat(100_000));
    let error = Trace::loader().with::<Checkpoint>().read(deep.as_bytes()).unwrap_err();
    assert_says(&error, "line 26: the event does not fit");
    assert!(error.to_string().len() < 1000);
}
