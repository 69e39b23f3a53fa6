//! A rule that passes only because a test fits none of the input's values is a mistake.

use wakeline::prelude::*;

use crate::Folder;
use crate::both_ways::{compare, rules, without_lines};
use crate::mistakes::refused;

const LOG: &str = r#"{"level":50,"kind":"WARNING","ok":"yes","user":null,"items":[{"sku":7}],"tags":["no-error"],"url.path":"/"}
{"level":30,"kind":"Error","ok":"no","user":null,"items":[],"tags":[],"url.path":"/"}
"#;

#[test]
fn a_test_that_fits_no_value_of_a_log_is_a_mistake() {
    let folder = Folder::new(&[("log", LOG)]);
    for (step, words) in [
        (r#"{ level: ^"error" }"#, "tests text, but met only values such as 50"),
        (r#"{ level: ^contains("err") }"#, "tests text"),
        (r#"{ ?level } if level == ^"error""#, "tests text"),
        (r#"{ level: ^[50, 60] }"#, "write `a | b`"),
        (r#"{ kind: ^ge(50) }"#, "tests a number"),
        (r#"{ kind: ^50..60 }"#, "tests a number"),
        (r#"{ ok: ^false }"#, "tests a `bool`"),
        (r#"{ kind: ^"error" }"#, r#"but one is "Error""#),
        (r#"{ kind: "fatal" | ^"warn" }"#, r#"but one is "WARNING""#),
        (r#"{ items: { ^sku: 7 } }"#, "has_element(has_field("),
        (r#"{ ^"items.sku": 7 }"#, "an array has no keys"),
        (r#"{ ^"items[0].sku": 7 }"#, "an array has no keys"),
        (r#"{ ^url: { paht: "/" } }"#, "some have `url.path`"),
        (r#"{ ?tags } if ^tags.contains("error")"#, "`has_element`"),
    ] {
        refused(&folder, "log", &format!("contains_none!(trace, {step});"), words);
    }
}

#[test]
fn a_test_that_fits_is_judged_as_it_is_written() {
    let folder = Folder::new(&[("log", LOG)]);
    for (absent, present) in [
        (r#"level: 60 | "error""#, r#"level: 50 | "error""#),
        (r#"level: "60""#, r#"level: "50""#),
        (r#"kind: text("error")"#, r#"kind: text("Error")"#),
        (r#"user: "ada" | 7"#, "user: null"),
        (r#""items.0.sku": 8"#, r#""items.0.sku": 7"#),
        (
            r#"items: has_element(has_field("sku", 8))"#,
            r#"items: has_element(has_field("sku", 7))"#,
        ),
    ] {
        let run =
            |keys| folder.check(&["-e", &format!("contains_none!(trace, {{ {keys} }})"), "log"]);
        run(absent).ends(0, "ok");
        run(present).ends(1, "match");
    }
}

#[derive(Debug, Clone, PartialEq)]
enum Status {
    Timeout,
    #[allow(dead_code)]
    Done,
}

#[derive(Event, Debug, Clone)]
struct Reply {
    status: Status,
    last: Option<Status>,
    result: Result<u8, String>,
    note: Option<String>,
    size: u32,
}

mod other {
    #[derive(wakeline::Event, Debug, Clone)]
    pub struct Reply;
}

fn reply() {
    let (status, last, note) = (Status::Timeout, Some(Status::Timeout), Some("hi".into()));
    emit(Reply { status, last, result: Err("x".into()), note, size: 3 });
}

#[test]
fn a_test_that_fits_no_value_of_a_trace_is_a_mistake() {
    let folder = Folder::new(&[]);
    let trace = record(|| {
        reply();
        drop(region("N3app5ScaleIdEE"));
    });
    trace.save(folder.path("run")).unwrap();
    for (step, words) in [
        ("Reply { status: ^Status::Timeuot }", "Did you mean `Timeout`?"),
        ("Reply { last: ^Status::Timeout }", "Did you mean `Some(Timeout)`?"),
        ("Reply { result: ^Error(_) }", "Did you mean `Err`?"),
        ("Reply { size: ^0.5 }", "tests a fraction"),
        (r#"Reply { ?note } if ^note.starts_with("h")"#, "unwrap it"),
        (r#"PushRegion { name: ^"app::Scale<double>" }"#, "but one is \"N3app5ScaleIdEE\""),
    ] {
        refused(&folder, "run", &format!("contains_none!(trace, {step});"), words);
    }
    let declared = "use app::Status::Timeuot; contains_none!(trace, Reply { status: Timeuot })";
    folder.check(&["-e", declared, "run"]).ends(0, "ok");

    record(|| (reply(), emit(other::Reply)).0).save(folder.path("two")).unwrap();
    refused(
        &folder,
        "two",
        "contains_times!(trace, ^Reply, 2);",
        "other::Reply`: write `UntypedEvent",
    );
}

#[test]
fn guards_unwrap_and_cast_as_rust_does() {
    let (folder, trace) = (Folder::new(&[]), record(reply));
    let path = folder.path("run");
    trace.save(&path).unwrap();
    let compiled = rules! {
        holds { contains_none!(trace, Reply { status: Status::Done }); }
        fails { contains_none!(trace, Reply { status: Status::Timeout }); }
        holds { contains_none!(trace, Reply { last: None } | Reply { result: Ok(_) }); }
        fails { contains_none!(trace, Reply { last: Some(_) } | Reply { result: Ok(_) }); }
        holds { contains_none!(trace, Reply { ?note } if note.clone().unwrap().len() == 3); }
        fails { contains_none!(trace, Reply { ?note } if note.clone().unwrap().len() == 2); }
        holds { contains_none!(trace, Reply { ?size } if (size + 254) as u8 == 0); }
        fails { contains_none!(trace, Reply { ?size } if (size + 253) as u8 == 0); }
        holds { contains_none!(trace, Reply { ?size } if (size + 253 - 1) as i8 == 1); }
        fails { contains_none!(trace, Reply { ?size } if (size + 253 - 1) as i8 == -1); }
    };
    let path = path.to_str().unwrap();
    compare(&folder, &[path], compiled, |report| without_lines(report, path));
}

#[test]
fn a_log_is_named_by_its_file_and_must_have_lines() {
    let folder = Folder::new(&[("empty", "\n")]);
    for directory in ["a", "b"] {
        std::fs::create_dir(folder.path(directory)).unwrap();
        folder.write(&format!("{directory}/server.log"), LOG);
    }
    let rule = r#"contains_none!(trace, { level: 50 } in Process { name: "server.log" })"#;
    folder.check(&["-e", rule, "a/server.log"]).ends(1, "[a/server.log:1]");
    folder
        .check(&["-e", rule, "a/server.log", "b/server.log"])
        .ends(2, r#"["a/server.log", "b/server.log"]"#);
    folder.check(&["-e", rule, "a/server.log", "empty"]).ends(2, "empty is empty");
}

#[test]
fn a_unit_that_is_too_small_and_a_missing_zone_need_an_option() {
    let rule = "contains_in_order!(trace, [_, within(Duration::from_secs(1), [_])])";
    let run = |times: [&str; 2], options: &[&str]| {
        let folder = Folder::new(&[("log", &times.map(|it| format!("{{\"t\":{it}}}\n")).concat())]);
        folder.check(&[&["-e", rule, "log", "--time-field", "t"], options].concat())
    };
    let seconds = ["1798761600", "1798761660"];
    run(seconds, &["--time-unit", "ms"]).ends(2, "did you mean `--time-unit s`?");
    run(seconds, &["--time-unit", "s"]).ends(1, "failed");
    run(seconds, &["--time-unit", "ms", "--local-time"]).ends(0, "ok");
    let first = "\"2027-01-04 09:30:00,250\"";
    run([first, first], &[]).ends(2, "`--local-time`");
    run([first, "\"2027-01-04 09:30:01,200\""], &["--local-time"]).ends(0, "ok");
    run([first, "\"2027-01-04 09:30:01,300\""], &["--local-time"]).ends(1, "failed");
}

#[test]
fn a_comment_ends_at_a_carriage_return() {
    let rules =
        "contains_none!(trace, { level: 60 }); // first\rcontains_none!(trace, { level: 50 });";
    Folder::new(&[("log", LOG), ("rules", rules)])
        .check(&["rules", "log"])
        .ends(1, "1 passed, 1 failed");
}
