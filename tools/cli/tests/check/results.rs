//! What the command prints and writes, and the statements around rules.

use wakeline::prelude::*;

use crate::Folder;

const LOG: &str = "{\"n\":1,\"text\":\"<a> & \\u001b[31m \\u0085 \\uffff ]]>\"}\n{\"n\":2}\n";
const RULES: &str = r#"
use wakeline::prelude::*;

/// A limit.
const MOST: usize = 1;
let small = le(MOST + 1);
wakeline::contains_times!(trace, { n: small }, 2)
contains_none!(trace, { text: contains("<a>") }, "{{markup}} above {MOST}");
for n in [1, 3] {
    contains_times!(trace, { n: n }, 1);
}
"#;

#[test]
fn every_rule_runs_and_is_listed() {
    let run = Folder::new(&[("log", LOG), ("rules", RULES)]).check(&["rules", "log"]);
    let listed =
        Vec::from_iter(run.text.lines().filter(|line| !line.is_empty() && !line.starts_with(' ')));
    assert_eq!(
        listed,
        [
            "ok      rules:7: wakeline::contains_times!(trace, { n: small }, 2)",
            r#"FAILED  rules:8: contains_none!(trace, { text: contains("<a>") }, "{{markup}} above {MOST}")"#,
            "ok      rules:10: contains_times!(trace, { n: n }, 1), with n = 1",
            "FAILED  rules:10: contains_times!(trace, { n: n }, 1), with n = 3",
            "2 passed, 2 failed, on 2 lines",
        ]
    );
    run.ends(1, "contains_none! failed: {markup} above 1\n");
    assert!(!run.text.contains(['\u{1b}', '\u{85}']));
}

#[test]
fn junit_has_a_case_for_each_rule_and_text_stays_text() {
    let folder = Folder::new(&[
        ("log", LOG),
        ("rules", &format!("{RULES} contains_none!(trace, {{ txet: 1 }});")),
    ]);
    let cases = || {
        let text = std::fs::read_to_string(folder.path("out.xml")).unwrap();
        let xml = roxmltree::Document::parse(&text).unwrap();
        let counts = ["tests", "failures", "errors"]
            .map(|name| xml.root_element().attribute(name).unwrap().to_string());
        let problems =
            xml.descendants().filter(|it| it.has_tag_name("failure") || it.has_tag_name("error"));
        (counts.join(" "), Vec::from_iter(problems.map(|it| it.text().unwrap().to_string())))
    };
    folder
        .check(&["rules", "log", "--junit", "out.xml"])
        .ends(2, "2 passed, 2 failed, 1 with a mistake");
    let (counts, reports) = cases();
    assert_eq!(counts, "5 2 1");
    assert!(
        reports[0].contains("[log:1] {\"n\":1,\"text\":\"<a> & ")
            && reports[2].contains("did you mean `text`?"),
        "{reports:?}"
    );

    folder.check(&["rules", "absent", "--junit", "out.xml"]).ends(2, "cannot read absent");
    assert_eq!(cases().0, "1 0 1");
    folder.check(&["rules", "log", "--junit", "log"]).ends(2, "is not a JUnit file");
    assert_eq!(std::fs::read_to_string(folder.path("log")).unwrap(), LOG);
}

#[test]
fn a_rule_can_be_the_trace_s_own_check() {
    let folder = Folder::new(&[]);
    record(|| drop(region("closed"))).save(folder.path("good")).unwrap();
    record(|| emit(PushRegion { name: "open".into() })).save(folder.path("bad")).unwrap();
    folder.check(&["-e", "trace.check().unwrap();", "good"]).ends(0, "ok");
    folder.check(&["-e", "trace.check()?;", "bad"]).ends(1, "is never popped");
}

#[test]
fn a_search_that_gives_up_fails_and_names_the_option() {
    let folder =
        Folder::new(&[("log", &String::from_iter((0..200).map(|n| format!("{{\"n\":{n}}}\n"))))]);
    let rule = "contains_none!(trace, [{ n: ?a }, { n: ?b } if a * b == -1])";
    folder.check(&["-e", rule, "log"]).ends(0, "ok");
    folder
        .check(&["-e", rule, "log", "--budget", "100"])
        .ends(1, "undecided")
        .ends(1, "`--budget MOVES`");
}

#[wakeline::test]
fn the_events_of_tracing_have_their_levels_and_fields(events: Recording) {
    tracing::warn!(order = 7, "slow charge");
    let folder = Folder::new(&[]);
    events.finish().save(folder.path("run")).unwrap();
    let count = |step: &str, count| {
        _ = folder
            .check(&["-e", &format!("contains_times!(trace, {step}, {count})"), "run"])
            .ends(0, "ok")
    };
    count(
        r#"TracingEvent { level: Level::WARN, message: "slow charge", fields: { order: 7 } }"#,
        1,
    );
    count("TracingEvent { level: le(Level::INFO) }", 1);
    count("TracingEvent { level: Level::ERROR }", 0);
    count("TracingEvent { fields: { order: 8 } }", 0);
    folder
        .check(&["-e", r#"contains_none!(trace, TracingEvent { message: "slow" })"#, "run"])
        .ends(1, "only a part");
}
