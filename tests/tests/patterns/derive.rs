//! `#[derive(Event)]`: printing, field walks, constructors and `partial()`.

use std::fmt;

use wakeline::matchers::{Matcher, ends_with, gt};
use wakeline::prelude::*;
use wakeline::{Label, Value};

use crate::support::{Checkpoint, Order, checkpoint, fails, placed};

#[derive(Event, Debug, Clone)]
struct Unit;

#[derive(Event, Debug, Clone)]
struct Pair(i8, #[event(ignore)] f32, &'static str);

#[derive(Event, Debug, Clone)]
struct Wrapped<T, const N: usize = 1>
where
    T: Clone,
{
    r#type: [T; N],
    #[cfg(any())]
    absent: Missing,
}

#[derive(Event, Debug, Clone, PartialEq)]
enum Tree<T> {
    Leaf(T),
    Type { children: Vec<Self> },
    HTTPError,
}

#[derive(Event, Debug, Clone)]
enum Never {}

#[test]
fn events_print_as_patterns_spell_them() {
    assert_eq!(Unit.to_string(), "Unit");
    assert_eq!(Pair(-1, 0.5, "a\"b").to_string(), r#"Pair(-1, 0.5, "a\"b")"#);
    assert_eq!(Wrapped { r#type: [1, 2] }.to_string(), "Wrapped { type: [1, 2] }");
    assert_eq!(placed(1, 2.0).to_string(), "Order::Placed { id: 1, total: 2.0 }");
    assert_eq!(Order::Closed.to_string(), "Order::Closed");
    assert_eq!(Never::NAME, "Never");
}

#[test]
fn an_event_may_keep_its_own_display_and_have_opaque_fields() {
    #[derive(Clone)]
    struct Handle;

    #[derive(Event, Clone)]
    #[event(no_display)]
    struct Opened(Handle, u8);

    impl fmt::Debug for Opened {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "{self}")
        }
    }

    impl fmt::Display for Opened {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("opened")
        }
    }

    let trace = record(|| emit(Opened(Handle, 1)));
    assert_eq!(trace.to_string(), "Opened(.., 1)\n");
    contains_exactly!(trace, [Opened(_, 1)]);
}

#[test]
fn fields_are_walked_with_their_names_and_kinds() {
    let mut seen = Vec::new();
    Pair(-1, 0.5, "a").for_each_field(&mut |field| {
        let exact = matches!(field.value, Value::Signed(-1) | Value::F32(0.5) | Value::Text("a"));
        seen.push((field.name, field.ignored, exact));
    });
    assert_eq!(seen, [("0", false, true), ("1", true, true), ("2", false, true)]);
}

#[test]
fn an_event_that_borrows_is_matched_in_a_slice() {
    #[derive(Event, Debug, Clone)]
    struct Token<'a> {
        text: &'a str,
    }

    let line = String::from("let x");
    let tokens: Vec<_> = line.split(' ').map(|text| Token { text }).collect();
    contains_exactly!(tokens, [Token::matcher().text("let"), Token { text: &line[4..] }.partial()]);
    fails!(contains_in_order!(tokens, [Token { text: ?word }, Token { text: ?word }]));
    assert_eq!(Token { text: "static" }.to_string(), r#"Token { text: "static" }"#);
}

#[test]
fn generic_events_are_told_apart_by_their_arguments() {
    let trace = record(|| emit(Wrapped { r#type: [1_u8] }));
    contains_exactly!(trace, [Wrapped::<u8> { r#type: [1] }]);
    contains_none!(trace, Wrapped::<u16>);
}

#[test]
fn a_constructor_narrows_by_field() {
    let late = Checkpoint::matcher().step(gt(1)).path(ends_with(".h5"));
    assert!(late.matches(&checkpoint(2)));
    assert!(!late.matches(&checkpoint(1)));
    assert!(!late.matches(&Checkpoint { path: "x".into(), ..checkpoint(2) }));
    assert_eq!(
        late.description(),
        r#"Checkpoint, with step: more than 1, with path: text that ends with ".h5""#
    );
    assert!(Pair::matcher().field2("a").matches(&Pair(0, 0.0, "a")));
    assert!(!Wrapped::matcher().r#type([1]).matches(&Wrapped { r#type: [2] }));
    assert!(Unit::matcher().matches(&Unit));
}

#[test]
fn a_constructor_narrows_by_variant() {
    let log = [placed(1, 5.0), Order::Paid(1), Order::Closed];
    contains_exactly!(log, [
        Order::matcher().placed().id(?order),
        Order::matcher().paid().field0(?order),
        Order::matcher(),
    ]);
    fails!(contains_in_order!(log, [Order::matcher().refunded()]));
    let tree = Tree::Type { children: vec![Tree::Leaf(1)] };
    contains_exactly!([tree], [Tree::matcher().type_().children(len(1))]);
    assert!(Tree::matcher().httperror().matches(&Tree::<u8>::HTTPError));
    assert!(!Tree::matcher().httperror().matches(&Tree::Leaf(1)));
}

#[test]
fn constructors_can_cross_threads() {
    let step = Checkpoint::matcher().path(wakeline::matchers::regex("3"));
    assert!(std::thread::spawn(move || step.matches(&checkpoint(3))).join().unwrap());
}

#[test]
fn partial_compares_all_but_the_ignored_fields() {
    let example = Pair(1, 0.5, "a").partial();
    assert!(example.matches(&Pair(1, 9.0, "a")));
    assert!(!example.matches(&Pair(2, 0.5, "a")));
    assert!(!example.matches(&Pair(1, 0.5, "b")));
    assert!(Order::Paid(1).partial().matches(&Order::Paid(1)));
    assert!(!Order::Paid(1).partial().matches(&Order::Refunded(1)));
    assert!(Tree::Type { children: vec![Tree::Leaf(1)] }.partial().description().contains("Leaf"));
}

#[test]
fn labels_behave_as_text_on_both_sides_of_the_inline_limit() {
    assert_eq!(size_of::<Label>(), 24);
    for length in (0..30).chain([2000]) {
        let text: String = "abé\0defghijklmnopqrstuvwxyz".chars().cycle().take(length).collect();
        let label = Label::from(text.as_str());
        assert_eq!(label, text);
        assert_ne!(label, Label::from(format!("{text}x")));
        assert!(std::collections::HashSet::from([label]).contains(text.as_str()));
    }
}
