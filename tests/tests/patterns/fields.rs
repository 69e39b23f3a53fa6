//! What a field can be tested with.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use wakeline::matchers::{self, Matcher};
use wakeline::prelude::*;

use crate::support::{Checkpoint, checkpoint, fails, panic_of};

#[derive(Debug)]
struct Field<T>(T);

/// Checks that a field's test takes each of the first values and none of the second.
macro_rules! sorts {
    ([$($good:expr),+] [$($bad:expr),*] $($test:tt)+) => {
        sorts!(@ [$($good),+] [$($bad),*] [Field($($test)+)]);
    };
    (@ [$($good:expr),+] [$($bad:expr),*] $pattern:tt) => {
        $(contains_exactly!([Field($good)], $pattern);)+
        $(fails!(contains_exactly!([Field($bad)], $pattern));)*
    };
}

#[test]
fn literals_take_the_type_of_the_field() {
    sorts!([u64::MAX][0_u64] 18_446_744_073_709_551_615);
    sorts!([-1_i8][1_i8] - 1);
    sorts!([0.1_f32][0.2_f32] 0.1);
    sorts!([true][false] true);
    sorts!(['x']['y'] 'x');
}

#[test]
fn a_string_literal_matches_any_kind_of_text() {
    sorts!(["a", String::from("a"), Box::<str>::from("a"), wakeline::Label::from("a")]["ab"] "a");
    sorts!([PathBuf::from("a/b")][PathBuf::from("a")] "a/b");
}

#[test]
fn variables_are_borrowed_and_not_hidden_by_matchers() {
    let (text, len, step) = (String::from("out/3.h5"), 3, 3);
    contains_exactly!([checkpoint(3)], [Checkpoint { path: text, step: len }]);
    contains_exactly!([checkpoint(3)], [Checkpoint { path: &text, step: &len }]);
    contains_exactly!([checkpoint(3)], [Checkpoint { path: { text }, step, .. }]);
    contains_exactly!([checkpoint(3)], [Checkpoint { path: format!("out/{len}.h5").as_str() }]);
    contains_exactly!([checkpoint(3)], [Checkpoint { path: |path| *path == text } if text.len() > 1]);
    fails!(contains_exactly!([checkpoint(4)], [Checkpoint { path: text }]));
    assert_eq!(text.len(), 8);
}

#[test]
fn a_bar_in_parentheses_still_means_either() {
    sorts!([1_u32, 2_u32][3_u32](1 | 2));
    sorts!([1_u32, 2_u32][3_u32] ?n @ (1 | 2));
    sorts!([1_u32, 4_u32][3_u32](1 | 2) | 4);
    sorts!([3_u32][1_u32] eq(1 | 2));
    sorts!([(2_u32, 0)][(3_u32, 0)](1 | 2, 0));
}

#[test]
fn constants_and_calls_are_expressions() {
    const N: u32 = 5;
    sorts!([HOST][0_u32] HOST);
    sorts!([u32::MAX][0_u32] u32::MAX);
    sorts!([5_u32][0_u32] { N });
    sorts!([3_u32][1_u32] { 1 | 2 });
    sorts!([Duration::from_secs(1)][Duration::ZERO] Duration::from_millis(1000));
    sorts!([Duration::ZERO][Duration::MAX] Duration::ZERO..Duration::MAX);
    sorts!([2_usize][0_usize] BTreeMap::<u8, u8>::from([(1, 1), (2, 2)]).len());
}

#[test]
fn comparisons_and_ranges_have_the_right_bounds() {
    sorts!([3][4] eq(3));
    sorts!([4][3] ne(3));
    sorts!([2][3] lt(3));
    sorts!([3][4] le(3));
    sorts!([4][3] gt(3));
    sorts!([3][2] ge(3));
    sorts!([1, 2][0, 3] 1..3);
    sorts!([1, 3][4] 1..=3);
    sorts!([1][0] 1..);
    sorts!([0][1]..1);
    sorts!([1][2]..=1);
    sorts!([1..3][1..4] 1..3);
}

#[test]
fn floats_are_near_within_a_tolerance() {
    sorts!([1.5_f64, 0.5_f32][1.6_f64, f64::NAN, f64::INFINITY] near(1.0, 0.5));
    sorts!([-1010.0][-1011.0] near_relative(-1000.0, 0.01));
    sorts!([f64::INFINITY][f64::MAX, f64::NEG_INFINITY] near_relative(f64::INFINITY, 0.1));
    sorts!([f32::NAN][0.0_f32] is_nan());
    assert!(panic_of(|| matchers::near(1.0, -0.1)).contains("tolerance"));
}

#[test]
fn text_is_matched_by_its_parts() {
    sorts!(["abc"]["cab"] starts_with("ab"));
    sorts!(["cab"]["abc"] ends_with("ab"));
    sorts!(["cabc"]["ba"] contains("ab"));
    sorts!(["ab"]["abc"] text(String::from("ab")));
    sorts!(["x a12 y"]["a"] regex(r"a\d+"));
    assert!(panic_of(|| matchers::regex(String::from("("))).contains("unclosed group"));
}

#[test]
fn collections_are_matched_by_length_and_elements() {
    sorts!([vec![1, 2], "ab", BTreeMap::from([(1, 1), (2, 2)])][[1]] len(2));
    sorts!([[1, 2]][[1]] len(gt(1)));
    sorts!([String::new()]["a"] is_empty());
    sorts!([vec![2, 3], Vec::<i32>::new()][vec![2, 1]] each(gt(1)));
    sorts!([HashSet::from([1, 2])][vec![1]] has_element(2));
    sorts!([vec![1, 5]][vec![5, 1], vec![1], vec![1, 5, 5]] elements((1, gt(1))));
    sorts!([vec![1, 2]][vec![2, 1]] [1, 2]);
    sorts!([vec![Some(1)]][vec![None::<i32>]] each(step!(Some(gt(0)))));
}

#[test]
fn matchers_combine() {
    sorts!([1_u64][2_u64] not(2));
    sorts!([1_u8, 2_u8][3_u8] any_of([1, 2]));
    sorts!([0, 10][5] any_of((0, gt(9))));
    sorts!([5][0, 7] all_of((gt(0), not(any_of([7, 8])))));
    sorts!([0, 10][5] 0 | gt(9));
    sorts!(["a", "b"]["c"] "a" | "b");
    sorts!([1][] anything());
    sorts!([1][] _);
}

#[test]
fn closures_know_their_parameter() {
    sorts!([4_u32][3_u32] | n | n.is_power_of_two() || *n == 0);
    sorts!([4_u32][3_u32] not(|n: &u32| n % 2 == 1));
    sorts!([4_u32][3_u32] satisfies("even", |n: &u32| n.is_multiple_of(2)));
    contains_exactly!([checkpoint(3)], [|event: &Checkpoint| event.step == 3]);
    fails!(contains_exactly!([checkpoint(4)], [|event: &Checkpoint| event.step == 3]));
}

#[test]
fn patterns_nest() {
    sorts!([Some((1, "ab"))][Some((0, "ab")), Some((1, "b")), None::<(i32, &str)>] Some((gt(0), |s| s.len() == 2)));
    sorts!([&checkpoint(1)][&checkpoint(2)] Checkpoint { step: 1 });
    sorts!([Some(1), None::<i32>][Some(2)] None | Some(1));
    sorts!([FenceCause::Timer][FenceCause::Explicit] FenceCause::Timer);
}

#[test]
fn a_users_matcher_describes_itself() {
    struct MultipleOf(u64);

    impl Matcher<u64> for MultipleOf {
        fn matches(&self, value: &u64) -> bool {
            value.is_multiple_of(self.0)
        }

        fn describe(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "a multiple of {}", self.0)
        }
    }

    sorts!([6_u64][7_u64] { MultipleOf(3) });
    let report =
        fails!(contains_in_order!([checkpoint(6)], [Checkpoint { step: not(MultipleOf(3)) }]));
    assert!(report.contains("step: expected anything but a multiple of 3, found 6"), "{report}");
}

#[test]
fn captures_use_the_types_own_equality() {
    #[derive(Debug, Clone, PartialEq)]
    struct Unhashable(u32);

    contains_in_order!([Field(0.0), Field(-0.0)], [Field(?x), Field(?x)]);
    fails!(contains_in_order!([Field(f64::NAN), Field(f64::NAN)], [Field(?x), Field(?x)]));
    let values = [1, 2, 3, 2].map(|n| Field(Unhashable(n)));
    assert_eq!(contains_in_order!(values, [Field(?x), Field(?x)]).x, Unhashable(2));
    fails!(contains_in_order!(values[..3], [Field(?x), Field(?x)]));
}

#[test]
fn a_field_can_be_captured_under_its_own_name() {
    let found =
        contains_in_order!([checkpoint(2)], [Checkpoint { ?step, ?path } if path.len() > 1]);
    assert_eq!((found.step, found.path), (2, "out/2.h5".to_owned()));
}

#[test]
fn the_macros_know_the_name_of_every_matcher() {
    let words = |text: &'static str| text.split(|it: char| !it.is_alphanumeric() && it != '_');
    let exports = include_str!("../../../trace/src/matchers/mod.rs").split("\npub use ").skip(1);
    let mut exported: Vec<_> = exports
        .flat_map(|export| words(export.split(';').next().unwrap().rsplit("::").next().unwrap()))
        .filter(|name| name.starts_with(char::is_lowercase))
        .collect();
    exported.sort_unstable();
    let macros = include_str!("../../../syntax/src/mistakes.rs");
    let list = macros.split_once("const MATCHERS").unwrap().1.split('"').nth(1).unwrap();
    assert_eq!(exported, Vec::from_iter(words(list).filter(|name| !name.is_empty())));
}
