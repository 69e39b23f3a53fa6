//! Each property of the catalogue, beside a hand-written loop and the runtime monitor RTLola.
//!
//! Arguments choose properties by a part of their names, and a number sets the length of the logs.

#[cfg(feature = "rtlola")]
mod rtlola;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use wakeline_benches::{Table, interleaved, time};
use wakeline_catalogue::{Case, Variation, properties};

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// Runs the assertion, with its report if it fails.
fn holds(case: &Case) -> bool {
    let report = catch_unwind(AssertUnwindSafe(&case.assert)).err();
    let report = report.map(|report| report.downcast::<String>().expect("an assertion has failed"));
    assert!(report.as_ref().is_none_or(|report| !report.contains("undecided")), "{report:?}");
    report.is_none()
}

fn main() {
    let (numbers, names): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .partition(|argument| argument.parse::<usize>().is_ok());
    let events = numbers.first().and_then(|number| number.parse().ok()).unwrap_or(1_000_000);
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("catalogue/src")) {
            default_hook(panic);
        }
    }));

    let columns = ["property", "holds", "by hand", "ratio", "broken", "by hand", "ratio"];
    let table = Table::new(&format!("The catalogue on {events} events"), &columns);
    for property in properties() {
        if !names.is_empty() && !names.iter().any(|name| property.name.contains(name)) {
            continue;
        }
        let mut row = vec![format!("{:46}", property.name)];
        for (variation, expected) in [(Variation::Holding, true), (Variation::Broken, false)] {
            let case = (property.case)(events, variation);
            let [ours, by_hand] = interleaved(
                (5_000_000 / events).clamp(1, 199),
                [&mut || seconds(|| assert_eq!(holds(&case), expected)), &mut || {
                    seconds(|| assert_eq!((case.by_hand)(), expected))
                }],
            );
            row.extend([time(ours), time(by_hand), format!("{:.1}", ours / by_hand)]);
        }
        table.row(&row);
    }
    #[cfg(feature = "rtlola")]
    rtlola::run(events);
}
