//! Restrictions mean what they mean in Python.

use wakeline_tuner::{Config, Outcome, Space, Strategy, Tuner, Value, parse_values};

use crate::{assert_error, int};

#[test]
fn listing_equals_a_plain_filter() {
    type Filter = fn(i32, i32, i32) -> bool;
    let cases: [(&str, Filter); 14] = [
        ("2<=a*b<=8", |a, b, _| (2..=8).contains(&(a * b))),
        ("not a==b", |a, b, _| a != b),
        ("c % a == 0", |a, _, c| a != 0 && c % a == 0),
        ("a == 0 or c % a == 0", |a, _, c| a == 0 || c % a == 0),
        ("c == 1 or 6 // a > 1", |a, _, c| c == 1 || (1..=3).contains(&a)),
        ("c / 2 == b", |_, b, c| c == 2 * b),
        ("a % 3 == 1 and a // 2 < 0", |a, _, _| a == -2),
        ("c % ((b * b) / 2) == 0", |_, b, c| b != 0 && (2 * c) % (b * b) == 0),
        ("(a + b) * (c - LIMIT) > -2 ** 2", |a, b, c| (a + b) * (c - 4) > -4),
        ("a in (1, 2) and b not in [0, c]", |a, b, c| (a == 1 || a == 2) && b != 0 && b != c),
        ("(b if a > 0 else c) & 1 << 1", |a, b, c| (if a > 0 { b } else { c }) & 2 != 0),
        ("max(a, b) == min([c, abs(-3)])", |a, b, c| a.max(b) == c.min(3)),
        ("all(x > a for x in (b, c))", |a, b, c| b > a && c > a),
        ("lambda q: q['c'] > q[\"a\"] and True", |a, _, c| c > a),
    ];
    let unrestricted =
        || Space::builder().parameter("a", -3..=4).parameter("b", 0..=4).parameter("c", 1..=8);
    for (expression, filter) in cases {
        let space = unrestricted().constant("LIMIT", 4).restrict(expression).build().unwrap();
        let all = unrestricted().build().unwrap();
        let expected = all
            .configs()
            .filter(|config| filter(int(config, "a"), int(config, "b"), int(config, "c")));
        assert_eq!(
            space.configs().collect::<Vec<_>>(),
            expected.collect::<Vec<_>>(),
            "{expression}"
        );
    }
}

#[test]
fn text_and_switches_can_be_restricted() {
    let space = Space::builder()
        .parameter("kind", ["static", "dynamic", "static"])
        .parameter("on", [false, true]);
    let space = space.restrict("kind == 'dynamic' or not on").build().unwrap();
    let configs: Vec<_> = space.configs().map(|config| config.to_string()).collect();
    assert_eq!(configs, ["kind=static on=0", "kind=dynamic on=0", "kind=dynamic on=1"]);
}

#[test]
fn wrong_spaces_are_explained() {
    let with =
        |expression: &str| Space::builder().parameter("a", [1, 2]).restrict(expression).build();
    assert_error(with("b > 1"), &["`b` is unknown", "[a]"]);
    assert_error(with("a > 1 && a < 3"), &["write `and`"]);
    assert_error(with("a = 1"), &["write `==`"]);
    assert_error(with("(a > 1"), &["expected `)`"]);
    assert_error(with("open(a)"), &["not a known function"]);
    assert_error(with("a < 'x'"), &["does not take such values", "a=1"]);
    assert_error(with("a ** 64 > 0"), &["64 bits", "a=2"]);
    assert_error(with("1 > 2"), &["no configuration satisfies"]);
    assert_error(with(&"(".repeat(500)), &["nests"]);
    assert_error(with(&"a+".repeat(100_000)), &["too long"]);
    assert_eq!(with(&("a+".repeat(490) + "a")).unwrap().count(), Some(2));
    assert_error(Space::builder().parameter("a b", [1]).build(), &["not a valid name"]);
    assert_error(Space::builder().parameter("a", [0; 0]).build(), &["no values"]);
}

#[test]
fn values_are_lists_or_python() {
    let ints = |values: &[i64]| values.iter().copied().map(Value::Int).collect::<Vec<_>>();
    assert_eq!(parse_values(" -1, 2 ").unwrap(), ints(&[-1, 2]));
    assert_eq!(parse_values("[1] + list(range(9, 2, -3))").unwrap(), ints(&[1, 9, 6, 3]));
    assert_eq!(
        parse_values("[i * j for i in (1, 10) for j in range(4) if j % 2]").unwrap(),
        ints(&[1, 3, 10, 30])
    );
    assert_eq!(parse_values("long long,f(1,2)").unwrap(), ["long long", "f(1,2)"].map(Value::from));
    assert_error(parse_values("1,,2"), &["empty"]);
    assert_error(parse_values("range(10**12)"), &["more than"]);
    assert_error(parse_values("[0 for i in range(9999) for j in range(9999)]"), &["more than"]);
}

#[test]
fn a_huge_space_is_sampled_or_refused() {
    let space =
        (0..12).fold(Space::builder(), |space, index| space.parameter(&format!("p{index}"), 0..10));
    let space = space.restrict("p0 + p1 == p2 + 7").build().unwrap();
    assert_eq!((space.candidates(), space.count()), (10_u128.pow(12), None));
    let mut target = |config: &Config| {
        assert_eq!(int(config, "p0") + int(config, "p1"), int(config, "p2") + 7);
        Outcome::timed(vec![f64::from(1 + int(config, "p5"))])
    };
    assert_error(Tuner::new(&space).run(&mut target), &["too many", "budget"]);
    for strategy in [Strategy::Guided, Strategy::Random, Strategy::Exhaustive] {
        assert_eq!(
            Tuner::new(&space)
                .strategy(strategy)
                .budget(20)
                .run(&mut target)
                .unwrap()
                .trials()
                .len(),
            20
        );
    }
}

#[test]
fn a_t1_file_gives_parameters_and_conditions() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let parameters = r#"[{"Name": "x", "Type": "int", "Values": "[2**i for i in range(4)]"}, {"Name": "y", "Values": [1, 2]}]"#;
    let text = format!(
        r#"{{"ConfigurationSpace": {{"TuningParameters": {parameters}, "Conditions": [{{"Expression": "x > y"}}]}}}}"#
    );
    std::fs::write(&file, text).unwrap();
    assert_eq!(Space::builder().t1(&file).unwrap().build().unwrap().count(), Some(5));
    std::fs::write(&file, "{}").unwrap();
    assert_error(Space::builder().t1(&file), &["not a T1 file", "ConfigurationSpace"]);
}
