//! Writes the outcomes of rules as JUnit XML, which CI systems show as tests.

use std::time::Duration;

use wakeline_rules::{Outcome, Verdict};

/// How the file starts.
pub const START: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"wakeline check\"";

pub fn of_outcomes(outcomes: &[Outcome]) -> String {
    let (mut cases, mut failures, mut errors) = (String::new(), 0, 0);
    for Outcome { source, line, text, verdict, time } in outcomes {
        let (source, seconds) = (escaped(source), time.as_secs_f64());
        let name = escaped(&format!("line {line}: {text}"));
        cases += &format!(
            "    <testcase classname=\"{source}\" name=\"{name}\" file=\"{source}\" line=\"{line}\" time=\"{seconds:.6}\""
        );
        let (element, report, count) = match verdict {
            Verdict::Holds => {
                cases += "/>\n";
                continue;
            }
            Verdict::Fails(report) => ("failure", report, &mut failures),
            Verdict::Mistake(message) => ("error", message, &mut errors),
        };
        *count += 1;
        let headline =
            escaped(&Vec::from_iter(report.lines().take_while(|line| !line.is_empty())).join(" "));
        cases += &format!(
            ">\n      <{element} message=\"{headline}\">{}</{element}>\n    </testcase>\n",
            escaped(report)
        );
    }
    let (tests, seconds) =
        (outcomes.len(), outcomes.iter().map(|it| it.time).sum::<Duration>().as_secs_f64());
    let totals = format!(
        "tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{seconds:.6}\""
    );
    format!(
        "{START} {totals}>\n  <testsuite name=\"wakeline check\" {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

/// For a run in which the rules or the input could not be read.
pub fn of_error(message: &str) -> String {
    let (source, text) = ("wakeline check".into(), "the rules and the input can be read".into());
    of_outcomes(&[Outcome {
        source,
        line: 1,
        text,
        verdict: Verdict::Mistake(message.into()),
        time: Duration::ZERO,
    }])
}

/// XML has no way to write most control characters, so those are spelt as in Rust.
fn escaped(text: &str) -> String {
    let mut xml = String::new();
    for char in text.chars() {
        match char {
            '<' | '>' | '&' | '"' => xml += &format!("&#{};", char as u32),
            '\n' => xml.push(char),
            _ if char.is_control() || matches!(char, '\u{fffe}' | '\u{ffff}') => {
                xml.extend(char.escape_unicode())
            }
            _ => xml.push(char),
        }
    }
    xml
}
