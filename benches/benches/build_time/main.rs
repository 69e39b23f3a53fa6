//! Builds a test file of 200 assertions with Wakeline, and the same checks with googletest.
//! Also builds `wakeline-core` beside `tracing`, and a file of 30 kernels.
//!
//! Words after `--` narrow the run: `assertions`, `emitting`, `kernels`. With `beside=FOLDER`, the
//! kernels are also built against the checkout of Wakeline in that folder.

#[path = "../spaces/choice.rs"]
#[expect(dead_code, reason = "a build has no size")]
mod choice;

mod kernels;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;
use wakeline_benches::{Table, interleaved, time};

const ASSERTIONS: usize = 200;
const PER_TEST: usize = 5;

const EVENTS: &str = r#"
#[derive(Debug)]
enum Call { Begin { name: String, dev_id: u32 }, End(u64), Saved { step: u64, path: String } }

fn log() -> Vec<Call> {
    let calls = |n: u64| [
        Call::Begin { name: format!("kernel {n}"), dev_id: 1 },
        Call::End(n),
        Call::Saved { step: n + 1, path: "out.h5".into() },
    ];
    (0..200).flat_map(calls).collect()
}
"#;

/// Each check in Wakeline's words and in googletest's. `#` stands for a number.
const CHECKS: [[&str; 2]; PER_TEST] = [
    [
        r#"contains_in_order!(log, [Call::Begin { name: "kernel #", dev_id: 1 }]);"#,
        r#"assert_that!(log, contains(matches_pattern!(Call::Begin { name: eq("kernel #"), dev_id: eq(&1) })));"#,
    ],
    [
        r#"contains_in_order!(log, [Call::Saved { step: gt(#), path: ends_with(".h5") }]);"#,
        r#"assert_that!(log, contains(matches_pattern!(Call::Saved { step: gt(&#), path: ends_with(".h5") })));"#,
    ],
    [
        "contains_none!(log, Call::Begin { dev_id: # });",
        "assert_that!(log, not(contains(matches_pattern!(Call::Begin { dev_id: eq(&#), .. }))));",
    ],
    [
        "contains_times!(log, Call::End(#), 1);",
        "assert_that!(log, contains(matches_pattern!(Call::End(eq(&#)))).times(eq(1)));",
    ],
    [
        r#"contains_exactly!(log[..2], [Call::Begin { name: starts_with("kernel") }, Call::End(lt(#))]);"#,
        r#"assert_that!(&log[..2], elements_are![matches_pattern!(Call::Begin { name: starts_with("kernel"), .. }), matches_pattern!(Call::End(lt(&#)))]);"#,
    ],
];

struct Project {
    directory: TempDir,
    library: &'static str,
    /// Which column of `CHECKS` it uses.
    column: usize,
    edits: usize,
}

impl Project {
    fn new(library: &'static str, column: usize, dependency: &str) -> Self {
        let directory = TempDir::new().unwrap();
        // Cargo builds a dependency incrementally only if it comes by path, as Wakeline does here.
        let manifest = format!(
            "[package]\nname = \"checks\"\nedition = \"2024\"\n[lib]\npath = \"checks.rs\"\n\
             doctest = false\n[dependencies]\n{library} = {dependency}\n[workspace]\n\
             [profile.dev.package.\"*\"]\nincremental = false\n"
        );
        fs::write(directory.path().join("Cargo.toml"), manifest).unwrap();
        fs::copy(workspace().join("Cargo.lock"), directory.path().join("Cargo.lock")).unwrap();
        Self { directory, library, column, edits: 0 }
    }

    /// Changes a number in the first assertion, then builds and runs the tests.
    fn edit_and_test(&mut self) -> f64 {
        self.edits += 1;
        let mut source = format!("#![allow(unused)]\nuse {}::prelude::*;\n{EVENTS}", self.library);
        for test in 0..ASSERTIONS / PER_TEST {
            source += &format!("#[test]\nfn test_{test}() {{\n    let log = log();\n");
            for (index, check) in CHECKS.iter().enumerate() {
                let number = 2 + if (test, index) == (0, 0) { self.edits } else { test };
                source +=
                    &format!("    {}\n", check[self.column].replace('#', &number.to_string()));
            }
            source += "}\n";
        }
        fs::write(self.directory.path().join("checks.rs"), source).unwrap();
        let start = Instant::now();
        self.cargo(&["test", "--no-run"]);
        let elapsed = start.elapsed().as_secs_f64();
        self.cargo(&["test"]);
        elapsed
    }

    fn clean_and_test(&mut self) -> f64 {
        self.cargo(&["clean"]);
        self.edit_and_test()
    }

    fn cargo(&self, arguments: &[&str]) {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments).arg("--offline").current_dir(&self.directory);
        let output =
            cargo.env("CARGO_TARGET_DIR", self.directory.path().join("target")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// An empty library with one dependency.
fn time_from_clean(project: &Project) -> f64 {
    fs::write(project.directory.path().join("checks.rs"), "").unwrap();
    project.cargo(&["clean"]);
    let start = Instant::now();
    project.cargo(&["build"]);
    start.elapsed().as_secs_f64()
}

fn main() {
    for part in choice::Choice::from_arguments().among(&["assertions", "emitting", "kernels"]) {
        match part {
            "assertions" => assertions(),
            "emitting" => emitting(),
            _ => kernels::run(workspace()),
        }
    }
}

fn emitting() {
    let ours =
        Project::new("wakeline-core", 0, &format!("{{ path = {:?} }}", workspace().join("core")));
    let theirs = Project::new("tracing", 1, "\"0.1\"");
    let columns = ["build", "wakeline-core", "tracing", "tracing / wakeline-core"];
    let table = Table::new("`cargo build` of a library that emits", &columns);
    let [ours, theirs] =
        interleaved(5, [&mut || time_from_clean(&ours), &mut || time_from_clean(&theirs)]);
    table.row(&["from clean".into(), time(ours), time(theirs), format!("{:.2}", theirs / ours)]);
}

fn assertions() {
    let ours = format!("{{ path = {:?}, default-features = false }}", workspace().join("runtime"));
    let mut ours = Project::new("wakeline", 0, &ours);
    let mut theirs = Project::new("googletest", 1, "\"0.14\"");
    let columns = ["build", "Wakeline", "googletest", "googletest / Wakeline"];
    let table = Table::new("`cargo test --no-run` on 200 assertions", &columns);
    let row = |name: &str, [ours, theirs]: [f64; 2]| {
        table.row(&[name.into(), time(ours), time(theirs), format!("{:.2}", theirs / ours)]);
    };
    row(
        "from clean",
        interleaved(3, [&mut || ours.clean_and_test(), &mut || theirs.clean_and_test()]),
    );
    row(
        "after an edit",
        interleaved(7, [&mut || ours.edit_and_test(), &mut || theirs.edit_and_test()]),
    );
}
