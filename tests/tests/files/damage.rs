//! Files that are cut, damaged or of another kind.

use std::io::{self, Read};

use wakeline::prelude::*;
use wakeline::{ErrorKind, Trace};

use crate::*;

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, expected: &str) {
    let error = read(text).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    assert_says(error, expected);
}

#[test]
fn a_cut_at_any_byte_loads_the_whole_events_before_it() {
    let whole = read(VERSION_1).unwrap();
    let mut events = 0;
    for len in VERSION_1.find('\n').unwrap()..VERSION_1.len() - 1 {
        let (kept, rest) = VERSION_1.as_bytes().split_at(len);
        let line = kept.rsplit(|&byte| byte == b'\n').next().unwrap();
        let line = String::from_utf8_lossy(line);
        events +=
            usize::from(rest[0] == b'\n' && line.contains("thread") && !line.contains("hidden"));
        let cut = read(kept).unwrap();
        assert!(cut.loss().cut_short);
        assert_eq!(cut.len(), events, "cut after {len} bytes");
    }
    assert_eq!((events, whole.loss().cut_short), (whole.len(), false));
}

#[test]
fn assertions_that_need_the_whole_trace_refuse_a_cut_one() {
    let zeros = "\0".repeat(4096);
    let cut = read(VERSION_1[..VERSION_1.find("EndFence").unwrap()].to_owned() + &zeros).unwrap();
    contains_in_order!(cut, [BeginParallelFor, BeginFence]);
    assert_panics("is cut short", || contains_none!(cut, BeginDeepCopy));
    assert_panics("is cut short", || contains_times!(cut, BeginFence, 1));
    assert_says(cut.check().unwrap_err(), "is cut short");
    assert!(reloaded(&cut).loss().cut_short);
    contains_none!(cut.assume_complete(), BeginDeepCopy);
}

#[test]
fn zeros_end_a_trace_that_has_no_end_line() {
    // A kill can tear a line, and a reader can overtake a writer that then overtakes it.
    let holed = VERSION_1.replacen("EndFence", "\0\0\0\0ence", 1);
    let cut = read(&holed[..holed.find("{\"end\"").unwrap()]).unwrap();
    assert_eq!((cut.len(), cut.loss().cut_short), (12, true));
    assert_refused(holed, "line 15: control character");
}

#[test]
fn other_kinds_of_file_are_refused_at_line_1() {
    let others: [&[u8]; 5] = [
        b"time,thread\n1,2\n",
        b"{\"traceEvents\":[]}",
        b"{\"format\":\"other\",\"version\":1}\n",
        b"\x1f\x8b\x08\0\xff",
        b"\xff\xfe{\0\"\0",
    ];
    others.iter().for_each(|text| assert_refused(text, "line 1: this is not a Wakeline trace"));
    assert_refused("\n\n", "the file is empty");
    let newer = "{\"format\":\"wakeline-trace\",\"version\":3,\"process\":7}\n";
    assert_refused(
        newer,
        "line 1: the trace has format version 3, and this Wakeline reads up to version 2",
    );
}

#[test]
fn a_damaged_line_gives_its_number_and_its_fault() {
    let damage = [
        (r#""axpy","#, r#""axpy""#, "line 5: expected `,` or `}` at column"),
        (r#""dev_id":2,"event_id":1}}"#, r#""dev_id":2,"#, "line 8: it ends in the middle"),
        (r#""dev_id":2"#, r#""dev_id":-2"#, "line 8: invalid value: integer `-2`, expected u32"),
        (r#""name":"axpy","#, "", "line 5: missing field `name`"),
        (r#""thread":1,"#, "", "line 9: missing field `thread`"),
        (r#""dev_id":2"#, r#""dev_id":02"#, "line 8: invalid number"),
        (r#""dev_id":2"#, r#""dev_id":4294967296"#, "line 8: invalid value"),
        (r#""event_id":1}}"#, r#""event_id":1}}}"#, "line 7: trailing characters"),
        ("axpy", "ax\tpy", "line 5: control character"),
        ("EndFence", "EndFenc", "line 15: no built-in event is named \"EndFenc\""),
        ("ReductionResult", r"\u001b[2J", r"line 14: unknown variant `\u{1b}[2J`"),
        (r#""time":5000,"#, "", "line 6: some events have a time and some have none"),
        ("5000", "18446744073709551615", "line 6: the time 18446744073709551615 is too late"),
        (r#","PopRegion":{}"#, "", "line 31: the line holds no event"),
        (r#""PopRegion":{}"#, r#""PopRegion":{},"PopRegion":{}"#, "line 31: \"PopRegion\" follows"),
        (r#""step":3"#, r#""step":[3]"#, "line 26: invalid type: sequence"),
        (r#""step""#, r#""st\nep""#, r#"line 26: "st\nep" cannot name"#),
        ("$debug", "debug", "line 26: an object in a field has neither"),
        (
            r#""events":28"#,
            r#""events":29"#,
            "line 33: 29 event(s) were written, but the file has 28",
        ),
    ];
    for (good, bad, expected) in damage {
        assert_refused(VERSION_1.replacen(good, bad, 1), expected);
    }
    let mut bytes = VERSION_1.as_bytes().to_vec();
    bytes[VERSION_1.find("axpy").unwrap()] = 0xff;
    assert_refused(bytes, "line 5: the text is not UTF-8");
    assert_refused(VERSION_1.repeat(2), "line 34: a second trace begins");
    assert_refused(
        format!("{VERSION_1}{{\"thread\":0,\"PopRegion\":{{}}}}"),
        "line 34: it comes after",
    );
}

#[test]
fn what_editors_and_json_tools_change_makes_no_difference() {
    let sorted_keys = |line| serde_json::from_str::<serde_json::Value>(line).unwrap().to_string();
    let expected = read(VERSION_1).unwrap();
    for text in [
        format!("\u{feff}{VERSION_1}"),
        VERSION_1.replace('\n', "\r\n"),
        format!("\n{}", VERSION_1.replace('\n', " \t\n\n\t")),
        VERSION_1.trim_end().replace(",\"thread\":", ", \"\\u0074hread\":\t"),
        VERSION_1.lines().map(sorted_keys).collect::<Vec<_>>().join("\n"),
    ] {
        let trace = read(text).unwrap();
        assert_eq!(trace.slice(..21).to_string(), expected.slice(..21).to_string());
        assert_eq!((trace.len(), trace.loss()), (expected.len(), expected.loss()));
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    let header = VERSION_1.split_inclusive('\n').next().unwrap();
    let endless = header.as_bytes().chain(io::repeat(b'x'));
    assert_says(Trace::loader().read(endless).unwrap_err(), "line 2: it is longer than 64 MiB");
    let deep = format!("{header}{{\"thread\":0,\"a::B\":{}\n", "{\"c\":".repeat(100_000));
    assert_refused(deep, "line 2: recursion limit exceeded");
    let names = format!("{header}{{\"thread\":0,\"a::{}\":{{}}}}\n", "B".repeat(5 << 20));
    assert_refused(names, "line 2: the names of types and fields take more than 4 MiB");
}

#[test]
fn a_damaged_first_line_is_not_called_another_format() {
    assert_says(read(VERSION_1.replace('\n', "\r")).unwrap_err(), "line 1: trailing characters");
    let quoted = VERSION_1.replace("\"version\":1", "\"version\":\"1\"");
    assert_says(read(quoted).unwrap_err(), "line 1: invalid type: string");
}
