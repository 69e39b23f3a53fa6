//! Logs and traces as people have them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use wakeline::prelude::*;

use crate::Folder;

const NO_ERROR: &str = r#"contains_none!(trace, { level: "error" })"#;
const LOG: &str = "{\"level\":\"info\"}\n{\"level\":\"error\",\"text\":\"disk\"}\n";

fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(text.as_ref()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn a_log_may_be_plain_or_packed_and_in_a_file_or_a_pipe() {
    let folder = Folder::new(&[("log", LOG)]);
    let (first, second) = LOG.split_at(20);
    folder.write("packed", [gzip(first), gzip(second)].concat());
    let line = r#"2] {"level":"error","text":"disk"}"#;
    folder.check(&["-e", NO_ERROR, "log"]).ends(1, &format!("[log:{line}"));
    folder.check(&["-e", NO_ERROR, "packed"]).ends(1, &format!("[packed:{line}"));
    folder.check_piped(&["-e", NO_ERROR], LOG.as_bytes()).ends(1, &format!("[stdin:{line}"));
    folder.check_piped(&["-e", NO_ERROR, "-"], &gzip(LOG)).ends(1, "[stdin:2]");
    folder
        .check_piped(&["-e", NO_ERROR], &LOG.as_bytes()[..17])
        .ends(0, "1 passed, 0 failed, on 1 line\n");
    folder.check_piped(&["-", "log"], NO_ERROR.as_bytes()).ends(1, "[log:2]");
    let packed = gzip(LOG.repeat(1000));
    folder.check_piped(&["-e", NO_ERROR], &packed[..packed.len() - 9]).ends(2, "cannot read");
}

#[test]
fn so_may_a_trace() {
    let mut text = Vec::new();
    record(|| marker("here")).write_to(&mut text).unwrap();
    let (folder, rule) = (Folder::new(&[]), "contains_none!(trace, ProfileEvent)");
    folder.write("run.gz", gzip(&text));
    folder.check(&["-e", rule, "run.gz"]).ends(1, "[run.gz:2] ProfileEvent");
    folder
        .check_piped(&["-e", rule], &[b"\xef\xbb\xbf\r\n", &text[..]].concat())
        .ends(1, "[stdin:3] ProfileEvent");
    folder.check_piped(&["-e", "contains_none!(trace, BeginFence)"], &text).ends(0, "on 1 event\n");
    let cut = &text[..text.len() - 10];
    folder.check_piped(&["-e", "contains_none!(trace, BeginFence)"], cut).ends(1, "is cut short");
    folder
        .check_piped(&["-e", "contains_none!(trace.assume_complete(), BeginFence)"], cut)
        .ends(0, "ok");
    folder.write("log", LOG);
    folder.check(&["-e", rule, "run.gz", "log"]).ends(2, "check traces and logs apart");
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_change_only_line_numbers() {
    let saved = |text: &str| format!("\u{feff}\r\n \t\r\n{}", text.replace('\n', "\r\n\r\n"));
    let rules = format!("// errors\n{NO_ERROR};\n/* a twin */\tcontains_times!(trace,\n_, 2);\n");
    let folder = Folder::new(&[
        ("rules", &saved(&rules)),
        ("log", &saved(LOG)),
        ("joined", &[saved(LOG), saved(LOG)].concat()),
    ]);
    folder
        .check(&["rules", "log"])
        .ends(1, "FAILED  rules:5:")
        .ends(1, "[log:5] {")
        .ends(1, "1 passed, 1 failed, on 2 lines");
    folder.check(&["rules", "joined"]).ends(1, "[joined:11] {");
}

#[test]
fn what_is_no_log_is_an_error_that_names_the_line() {
    let folder = Folder::new(&[]);
    let refused = |log: &[u8], words| _ = folder.check_piped(&["-e", NO_ERROR], log).ends(2, words);
    refused(b"{}\n\nStarting up\n{}", "stdin:3: this is not JSON: expected value at column 1");
    refused(b"{}\n{\"level\":\"in", "stdin:2: this is not JSON: it ends in the middle");
    refused(b"{} {}", "stdin:1: this is not JSON: trailing characters");
    refused(b"{}\n{\"a\":[1,]}", "stdin:2: this is not JSON");
    refused(b"{}\n{\"a\":\"\xff\"}", "stdin:2: the text is not UTF-8");
    refused(b"\xff\xfe{\0}\0", "UTF-16");
    refused(b"\n\n", "is empty, so nothing");
    refused(b"[{\"level\":\"error\"}]", "no line of the input is a JSON object");
    refused(
        format!("{}1", "{\"a\":".repeat(100_000)).as_bytes(),
        "stdin:1: this is not JSON: recursion limit",
    );
    refused(&vec![b'x'; 65 << 20], "stdin:1: it is longer than 64 MiB");
    folder.check(&["-e", NO_ERROR, "absent"]).ends(2, "cannot read absent");
    folder.write("log", LOG);
    folder.check(&["-e", NO_ERROR, "log", "./log"]).ends(2, "given twice");
}

#[test]
fn lines_keep_their_numbers_and_their_order_across_blocks() {
    let line = |number: usize| match number % 1000 {
        0 => "\n".into(),
        _ => format!(
            "{{\"n\":{number},\"by\":{{\"user {number}\":1}},\"padding\":\"{}\"}}\n",
            "x".repeat(100)
        ),
    };
    let log = String::from_iter((1..=70_001).map(line));
    let folder = Folder::new(&[
        ("log", &log),
        ("damaged", &log.replace("\"n\":60001", "\"n\":x").replace("\"n\":69001", "\"n\":y")),
    ]);
    folder
        .check(&["-e", "contains_none!(trace, [{ n: ?a }, { n: ?b } if b <= a])", "log"])
        .ends(0, "on 69931 lines");
    let late = "contains_none!(trace, { n: 69999 })";
    folder
        .check(&["-e", late, "log"])
        .ends(1, r#"[log:69999] {"by":{"user 69999":1},"n":69999,"padding""#);
    folder
        .check_piped(&["-e", late], log.as_bytes())
        .ends(1, r#"[stdin:69999] {"n":69999} (only the keys in the rules)"#);
    folder.check(&["-e", late, "damaged"]).ends(2, "damaged:60001: this is not JSON");
}

#[test]
fn of_two_equal_keys_the_later_counts() {
    let folder = Folder::new(&[("log", r#"{"level":"error","level":"info","level":"warn"}"#)]);
    folder.check(&["-e", NO_ERROR, "log"]).ends(0, "ok");
    folder.check(&["-e", r#"contains_none!(trace, { level: "warn" })"#, "log"]).ends(1, "FAILED");
}

#[test]
fn within_reads_the_time_field() {
    let folder = Folder::new(&[]);
    let run = |[start, end]: [&str; 2], limit: u32, options: &[&str]| {
        let log =
            format!("{{\"e\":\"a\",\"log\":{{\"t\":{start}}}}}\n{{\"e\":\"b\",\"log.t\":{end}}}\n");
        let rule = format!(
            "for_every!(trace, {{ e: \"a\" }} => [within(Duration::from_millis({limit}), [{{ e: \"b\" }}])])"
        );
        folder.check_piped(&[&["-e", &rule], options].concat(), log.as_bytes())
    };
    let field = ["--time-field", "log.t"];
    let with_unit = |unit| [&field[..], &["--time-unit", unit]].concat();
    let fifty_apart = [
        (["\"2027-01-04T09:30:00Z\"", "\"2027-01-04t10:30:00.050+01:00\""], field.to_vec()),
        (["\"2027-01-04 23:59:59.975-00:00\"", "\"2027-01-05T00:00:00.025z\""], field.to_vec()),
        (["1798761600.1", "1798761600.15"], with_unit("s")),
        (["-25", "25"], with_unit("ms")),
        (["\"1798761600000000\"", "\"1798761600050000\""], with_unit("us")),
        (["1798761600000000000", "1798761600050000000"], with_unit("ns")),
    ];
    for (times, options) in fifty_apart {
        run(times, 50, &options).ends(0, "ok");
        run(times, 49, &options).ends(1, "is 50ms after event 0, and not within 49ms");
    }
    run(["1", "2"], 50, &[]).ends(2, "name their key with `--time-field`");
    run(["1", "2"], 50, &field).ends(2, "stdin:1: `log.t` is the number 1; give its unit");
    run(["1", "null"], 50, &with_unit("s")).ends(2, "stdin:2: there is no `log.t`");
    run(["1798761600000", "2"], 50, &with_unit("s")).ends(2, "is its unit right?");
    run(["\"2027-01-04T09:30:00\"", "2"], 50, &field).ends(2, "it needs a `Z` or an offset");
}
