//! A mistake in a rule is an error with its place, and never a pass.

use wakeline::prelude::*;

use crate::Folder;

#[derive(Event, Debug, Clone)]
enum Disk {
    Written { bytes: u64 },
}

fn folder() -> Folder {
    let folder = Folder::new(&[(
        "log",
        "{\"level\":\"info\",\"ip\":1,\"took\":\"1.5s\",\"http\":{\"status\":200}}\n",
    )]);
    let trace = record(|| {
        let _step = region("step");
        emit(Disk::Written { bytes: 8 });
    });
    trace.save(folder.path("run")).unwrap();
    trace.only::<PushRegion>().save(folder.path("narrow")).unwrap();
    folder
}

/// `rule` has a `^` before the place of its mistake.
#[track_caller]
pub fn refused(folder: &Folder, file: &str, rule: &str, words: &str) {
    let (column, rule) = (rule.find('^').unwrap() + 1, rule.replace('^', ""));
    folder.write("rules", format!("// first\n{rule}\n"));
    folder.check(&["rules", file]).ends(2, words).ends(2, &format!("--> rules:2:{column}\n"));
}

#[test]
fn a_mistake_is_shown_under_its_line() {
    let run =
        folder().check(&["-e", "contains_none!(trace,\n\tBeginFence { nmae: \"x\" });", "run"]);
    run.ends(2, "`BeginFence` has no field `nmae`; did you mean `name`?\n     --> -e:2:15\n");
    run.ends(2, "    2 |     BeginFence { nmae: \"x\" });\n      |                  ^^^^\n");
}

#[test]
fn mistakes_of_syntax() {
    let folder = folder();
    for (rule, words) in [
        ("contains_none!^(trace, _", "never closed"),
        ("contains_none!(trace, [_^)", "does not close"),
        ("contains_none!(trace, { a: ^\"x });", "string is never closed"),
        ("contains_none!(trace, { a: ^'info' });", "double quotes"),
        ("^contains_non!(trace, _);", "did you mean `contains_none`?"),
        ("^contains_none(trace, _);", "write `contains_none!`"),
        ("^eventually!(trace, [_]);", "nothing to wait for"),
        ("^# a comment", "comments start with `//`"),
        ("^contains_none!(trace);", "write `contains_none!(trace, step)`"),
        ("contains_none!(^log, _);", "expected `trace`"),
        ("contains_none!(trace.^region(\"a\"), _);", "did you mean `regions`?"),
        ("contains_none!(^trace.regions(\"a\"), _);", "gives a list"),
        ("contains_none!(trace, { a: ^info });", "Text goes in double quotes"),
        ("contains_none!(trace, { a: ^start_with(\"x\") });", "did you mean `starts_with`?"),
        ("contains_none!(trace, { a: regex(^\"(\") });", "does not parse"),
        ("contains_none!(trace, { a: near(1.0, ^-1.0) });", "zero or more"),
        ("contains_none!(trace, { a: ?x } if ^y > 1);", "nothing is called `y`"),
        ("contains_none!(trace, { a: ?x } if ^x = 1);", "write `==`"),
        ("contains_none!(trace, { a: ?x } if x ^>);", "expected an expression"),
        ("contains_none!(trace, [!{ a: ?^x }, _]);", "binds nothing"),
        ("contains_none!(trace, [_, within(^50, [_])]);", "expected a duration"),
        ("contains_times!(trace, _, ^\"3\");", "a count is a number"),
        ("contains_times!(trace, _, ^1 / 0);", "no result for 1 and 0"),
        (
            "contains_none!(trace, BeginFence { cause: ^FenceCause::Explict });",
            "did you mean `Explicit`?",
        ),
        ("contains_none!(trace, BeginFence { cause: ^Explict });", "did you mean `Explicit`?"),
        ("contains_none!(trace, _ ^in { rank: 0 });", "in Process"),
        ("use app::Disk ^as Drive;", "cannot rename"),
        ("contains_none!(trace.only::<Disk>().^only::<Wait>(), _);", "only `Disk` events already"),
        ("contains_none!(trace, { a: ^600..500 });", "range is empty"),
        ("contains_none!(trace, { a: ^gte(5) });", "did you mean `ge`?"),
        ("contains_none!(trace, { a: ^>= 5 });", "`ge(n)`"),
        ("contains_none!(trace, { a: ^$id });", "`?id`"),
        ("contains_none!(trace, ^{ a >= 5 });", "{ status: ge(500)"),
        ("contains_none!(trace, { a: 1, ^x-id: 5 });", "in double quotes"),
        ("contains_none!(trace, { a: each(^{ b: 5 }) });", "`each(has_field("),
        ("for_every!(trace, { a: ?id } => [{ a: ^?idd }]);", "did you mean `?id`?"),
        ("^contains!(trace, _);", "`contains_in_order!(trace, [step])`"),
        ("let found = ^contains_in_order!(trace, [_]);", "each rule stands alone"),
        ("for n in ^3..3 { contains_none!(trace, _); }", "no rounds"),
        ("for n in ^0..1000000 { contains_none!(trace, _); }", "10000 rounds"),
    ] {
        refused(&folder, "run", rule, words);
    }
}

#[test]
fn mistakes_that_a_trace_shows() {
    let folder = folder();
    for (rule, words) in [
        ("contains_none!(trace, ^BeginFense);", "Did you mean `BeginFence`?"),
        ("contains_none!(trace, ^Malloc);", "declare it: `use my_program::Malloc;`"),
        ("contains_none!(trace, ^Disk::Writen);", "Did you mean `Written`?"),
        (
            "contains_none!(trace, Disk::Written { bytes: 9, ^size: 1 });",
            "no field `size`; there is `bytes`",
        ),
        (
            "contains_none!(trace, Disk::Written { bytes: ^\"8\" });",
            "this tests text, but the field holds a number",
        ),
        ("contains_none!(trace, BeginFence { name: ^3 });", "cannot compare"),
        ("contains_none!(trace, BeginFence { cause: ^\"Explicit\" });", "holds a variant"),
        ("contains_none!(trace, AllocateData { ^label: \"x\" });", "there is `alloc`"),
        (
            "contains_none!(trace, AllocateData { alloc: Allocation { ^lable: \"x\" } });",
            "did you mean `label`?",
        ),
        (
            "contains_none!(trace, AllocateData { alloc: ^{ label: \"x\" } });",
            "write its name before the braces",
        ),
        (
            "contains_none!(trace, AllocateData { alloc: ^\"x\" });",
            "write `Allocation { field: value }`",
        ),
        (
            "contains_none!(trace, [PushRegion { name: ?k }, EndFence { event_id: ^?k }]);",
            "a number here, and text elsewhere",
        ),
        ("contains_none!(trace, PushRegion { ?name } if ^name > 3);", "cannot compare"),
        ("contains_none!(trace, _ in Process { ^rnak: 0 });", "did you mean `rank`?"),
        (
            "contains_none!(trace, _ in Process { name: ^\"nobody\" });",
            "no process has such a name",
        ),
        ("contains_none!(trace, BeginFence { dev_id: ^-1 });", "never negative"),
        ("contains_in_order!(trace, [^other::Disk::Written]);", "is not in `other`"),
        ("contains_none!(trace, ^{ name: \"x\" });", "the input is a Wakeline trace"),
        ("contains_none!(trace.only::<PushRegion>(), ^BeginFence);", "has only `PushRegion`"),
        ("contains_none!(trace.^only::<Dsik>(), _);", "Did you mean `Disk`?"),
    ] {
        refused(&folder, "run", rule, words);
    }
    refused(
        &folder,
        "narrow",
        "use app::Disk; contains_none!(trace, ^Disk::Written);",
        "was saved without `Disk`",
    );
    refused(
        &folder,
        "narrow",
        "use app::Disk; contains_none!(trace.^only::<Disk>(), _);",
        "saved without `Disk`",
    );
    refused(&folder, "narrow", "contains_none!(trace, ^UntypedEvent);", "saved without some types");
}

#[test]
fn mistakes_that_a_log_shows() {
    let folder = folder();
    for (rule, words) in [
        ("contains_none!(trace, { ^levle: \"error\" });", "did you mean `level`?"),
        ("contains_none!(trace, { http: { ^stauts: 500 } });", "did you mean `status`?"),
        ("contains_none!(trace, { ^\"http.stauts\": 500 });", "did you mean `http.status`?"),
        ("contains_none!(trace, { level: ^Error });", "text in double quotes"),
        ("contains_none!(trace, { level: ^Level::ERROR });", "cannot compare"),
        ("contains_none!(trace, ^BeginFence);", "the input is a JSON log"),
        ("contains_none!(trace, _ in Process { ^rank: 1 });", "has only a `name`"),
        ("happens_before!(trace, ^_, _);", "does not show what waits for what"),
        (
            "for part in trace.^regions(\"a\") { contains_none!(part, _); }",
            "only parts are its files",
        ),
    ] {
        refused(&folder, "log", rule, words);
    }
    folder
        .check(&["-e", "contains_none!(trace, { ?took } if took * 2 > 1)", "log"])
        .ends(1, "cannot compute with \"1.5s\"");
}

#[test]
fn what_is_rightly_absent_is_no_mistake() {
    let folder = folder();
    let rules = "use app::{Crashed, Disk::Writen}; contains_none!(trace, Crashed | Disk::Failed | Disk::Writen | DualViewSync);";
    folder.check(&["-e", rules, "run"]).ends(0, "ok");
    folder
        .check(&["-e", "contains_none!(trace, Written { bytes: 8 })", "run"])
        .ends(1, "event 1 matches");
    folder
        .check(&["-e", "contains_none!(trace, { id: 1 } | { panic: true } | { levle: _ })", "log"])
        .ends(0, "ok");
}

#[test]
fn all_mistakes_are_shown_and_limits_hold() {
    let folder = folder();
    folder
        .check(&["-e", "a!(); b!();", "-e", "c!()", "run"])
        .ends(2, "`a!`")
        .ends(2, "`b!`")
        .ends(2, "--> -e #2:1:1");
    folder.check(&["-e", "// nothing", "run"]).ends(2, "there are no rules");
    folder.check(&["log", "run"]).ends(2, "the rules go before it");
    folder.check(&["contains_none!(trace, _)", "run"]).ends(2, "goes after `-e`");
    let guard = |text: String| {
        folder.write(
            "rules",
            format!("contains_none!(trace, Disk::Written {{ ?bytes }} if {text});"),
        );
        folder.check(&["rules", "run"])
    };
    guard("!".repeat(4990) + "false").ends(0, "ok");
    guard("!".repeat(100_000) + "false").ends(2, "5000 tokens at most");
    guard("(".repeat(100_000) + &")".repeat(100_000)).ends(2, "64 deep");
    guard(" ".repeat(1 << 20)).ends(2, "longer than 1 MiB");
}
