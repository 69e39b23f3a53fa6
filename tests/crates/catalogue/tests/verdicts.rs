//! Each property is decided, and as its hand-written loop decides it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline_catalogue::{Case, Variation, properties};

/// The report, if the assertion fails.
fn failure(case: &Case) -> Option<String> {
    let report = *catch_unwind(AssertUnwindSafe(&case.assert)).err()?.downcast::<String>().unwrap();
    assert!(report.contains("! failed: ") && !report.contains("undecided"), "{report}");
    Some(report)
}

#[test]
fn each_property_has_a_log_that_holds_and_one_that_breaks_it() {
    assert!(properties().len() >= 30);
    for property in properties() {
        for events in [100, 30_000] {
            let [holding, broken] =
                [Variation::Holding, Variation::Broken].map(|it| (property.case)(events, it));
            assert!((holding.by_hand)() && !(broken.by_hand)(), "{}", property.name);
            assert_eq!(failure(&holding), None, "{}", property.name);
            let report =
                failure(&broken).unwrap_or_else(|| panic!("{} should fail", property.name));
            let mut numbers =
                report.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok());
            let breach = broken.holding..broken.holding + 1000;
            assert!(
                numbers.any(|it| breach.contains(&it)),
                "{} misses the breach: {report}",
                property.name
            );
        }
    }
}

#[test]
fn the_verdicts_agree_on_mutated_logs() {
    for property in properties() {
        let mut failures = 0;
        for seed in 0..150 {
            let case =
                (property.case)(if seed < 140 { 150 } else { 3000 }, Variation::Mutated(seed));
            let report = failure(&case);
            assert_eq!(
                report.is_none(),
                (case.by_hand)(),
                "{}, seed {seed}: {report:?}",
                property.name
            );
            failures += usize::from(report.is_some());
        }
        assert!((1..150).contains(&failures), "{} has one verdict only", property.name);
    }
}
