//! Each rule by itself beside the same test in jq, and ten at once.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wakeline_benches::{Table, interleaved, median, time};

/// A name, a rule that holds, and the same test in jq, which prints `true`.
type Case = (&'static str, &'static str, &'static str);

const CASES: [Case; 10] = [
    (
        "no error",
        r#"contains_none!(trace, { level: "error" })"#,
        r#"all(inputs; .level != "error")"#,
    ),
    (
        "no status of 500 or more",
        "contains_none!(trace, { http: { status: ge(500) } })",
        "all(inputs; .http.status < 500)",
    ),
    (
        "no secret in a message",
        r#"contains_none!(trace, { message: contains("password") })"#,
        r#"all(inputs; .message | contains("password") | not)"#,
    ),
    (
        "no slow query",
        r#"contains_none!(trace, { event: "query", ms: gt(100) })"#,
        r#"all(inputs; .event != "query" or .ms <= 100)"#,
    ),
    (
        "few warnings",
        r#"contains_times!(trace, { level: "warn" }, lt(1_000_000))"#,
        r#"reduce (inputs | select(.level == "warn")) as $line (0; . + 1) | . < 1000000"#,
    ),
    (
        "only known tables",
        r#"contains_none!(trace, { table: not(any_of(["orders", "users", "stock"])) })"#,
        r#"all(inputs.table; . == null or . == "orders" or . == "users" or . == "stock")"#,
    ),
    (
        "each charge has its receipt",
        r#"for_every!(trace, { event: "charge", ?request, ?cents } => [{ event: "receipt", ?request, ?cents }])"#,
        r#"reduce inputs as $l ({}; if $l.event == "charge" then .[$l.request] = $l.cents elif $l.event == "receipt" and .[$l.request] == $l.cents then del(.[$l.request]) else . end) | length == 0"#,
    ),
    (
        "no request is charged twice",
        r#"contains_none!(trace, [{ event: "charge", ?request }, { event: "charge", ?request }])"#,
        r#"[inputs | select(.event == "charge").request] | length == (unique | length)"#,
    ),
    (
        "each request ends",
        r#"for_every!(trace, { event: "start", ?request } => [{ event: "end", ?request }])"#,
        r#"reduce inputs as $l ({}; if $l.event == "start" then .[$l.request] = true elif $l.event == "end" then del(.[$l.request]) else . end) | length == 0"#,
    ),
    (
        "at most 32 requests at once",
        r#"at_most_open!(trace, 32, { event: "start" } => { event: "end" })"#,
        r#"all(foreach inputs.event as $e (0; if $e == "start" then . + 1 elif $e == "end" then . - 1 else . end); . <= 32)"#,
    ),
];

/// Builds the command as a user would.
fn command() -> PathBuf {
    let built = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--release", "--package", "wakeline-cli"])
        .status();
    assert!(built.unwrap().success());
    std::env::current_exe().unwrap().parent().unwrap().with_file_name("wakeline")
}

/// The seconds and the peak bytes of a run that exits with `code`.
fn measure(command: &mut Command, code: i32) -> (f64, f64) {
    let start = Instant::now();
    let id = command.stdout(Stdio::null()).spawn().expect("this needs jq and gzip").id();
    // SAFETY: all-zero bytes are a valid `rusage`, and both pointers are to locals.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = std::mem::zeroed();
        libc::wait4(id as libc::pid_t, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == code, "{command:?}");
    (start.elapsed().as_secs_f64(), usage.ru_maxrss as f64 * 1024.0)
}

pub fn run(lines: usize) {
    let (program, folder) = (command(), tempfile::tempdir().unwrap());
    let log = folder.path().join("shop.jsonl");
    crate::log::write(&log, lines);
    let size = log.metadata().unwrap().len() as f64;
    let check = |rules: &[&str], file: &Path| {
        let mut command = Command::new(&program);
        command
            .arg("check")
            .args(rules.iter().flat_map(|rule| ["-e", rule]))
            .args(["--time-field", "time"])
            .arg(file);
        command
    };
    let jq = |filter: &str| {
        measure(Command::new("jq").args(["--null-input", "--exit-status", filter]).arg(&log), 0).0
    };
    let share = |bytes: f64| format!("{:.2}", bytes / size);

    let title = format!("One rule on {lines} lines, {:.0} MB", size / 1e6);
    let (table, mut singles) =
        (Table::new(&title, &["rule", "check", "jq", "ratio", "memory / file"]), Vec::new());
    for (name, rule, filter) in CASES {
        // jq takes long enough to average the noise out, so it runs once, between our runs.
        let ours = || measure(&mut check(&[rule], &log), 0);
        let ((first, memory), theirs) = (ours(), jq(filter));
        let ours = median(vec![first, ours().0, ours().0]);
        table.row(&[
            name.into(),
            time(ours),
            time(theirs),
            format!("{:.1}", theirs / ours),
            share(memory),
        ]);
        singles.push((ours, rule));
    }

    singles.sort_by(|one, other| one.0.total_cmp(&other.0));
    let (typical, packed) = (singles[singles.len() / 2].1, log.with_added_extension("gz"));
    measure(Command::new("gzip").args(["--keep", "--fast"]).arg(&log), 0);
    let all = CASES.map(|(_, rule, _)| rule);
    let deadline = r#"for_every!(trace, { event: "start", ?request } => [within(Duration::from_secs(5), [{ event: "end", ?request }])])"#;
    let broken = r#"for_every!(trace, { event: "start", ?request } => [{ event: "end", ?request, http: { status: 200 } }])"#;
    let table = Table::new(
        "Beside the median rule",
        &["run", "check", "one rule", "ratio", "memory / file"],
    );
    let runs = [
        ("all ten rules", &all[..], &log, 0),
        ("the six with one step", &all[..6], &log, 0),
        ("each request ends in time", &[deadline], &log, 0),
        ("a rule that fails, with its report", &[broken], &log, 1),
        ("the median rule, from gzip", &[typical], &packed, 0),
    ];
    for (name, rules, file, code) in runs {
        let mut memory = 0.0;
        let mut these = || {
            let seconds;
            (seconds, memory) = measure(&mut check(rules, file), code);
            seconds
        };
        let [these, one] =
            interleaved(5, [&mut these, &mut || measure(&mut check(&[typical], &log), 0).0]);
        table.row(&[
            name.into(),
            time(these),
            time(one),
            format!("{:.2}", these / one),
            share(memory),
        ]);
    }
}
