//! `wakeline regions` and `wakeline tune`.

use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{assert_fails, folder, output, wakeline};

const SCALE: &str = "#include <unistd.h>
#define N 64
#pragma tuner start scale a(float*:N,2) s(float:2.5)
while (chunk == 3 && access(\"go\", F_OK)) usleep(1000);
#pragma omp parallel for schedule(dynamic, chunk)
for (int i = 0; i < 2 * N; i++) a[i] *= s;
#pragma tuner stop
";

fn json_of(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_str(&output(folder, arguments)).unwrap()
}

fn column(report: &Value, pointer: &str) -> Value {
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result.pointer(pointer).cloned())
        .collect()
}

#[test]
fn regions_lists_arguments() {
    let folder = folder(&[("k.cpp", SCALE)]);
    let args = json!([{"name": "a", "type": "float*", "size": 16}, {"name": "s", "type": "float", "size": 2.5}]);
    assert_eq!(
        json_of(&folder, "regions k.cpp --json -D N=8"),
        json!([{"name": "scale", "args": args}])
    );
    assert!(output(&folder, "regions k.cpp").contains("128 elements"));
    assert_fails(&folder, "regions missing.cpp", "cannot read missing.cpp");
}

#[test]
fn tune_needs_no_driver_script() {
    let folder = folder(&[("k.cpp", SCALE)]);
    let report = json_of(
        &folder,
        "tune k.cpp --param chunk=1,2,3 --restrict 'chunk != 3' --budget 9 --json --t4 out.json",
    );
    assert_eq!(
        (&report["evaluations"], column(&report, "/status")),
        (&json!(2), json!(["ok", "ok"]))
    );
    assert!(
        report["best"]["time_ms"].as_f64().unwrap() > 0.0
            && report["best"]["config"]["chunk"].is_i64()
    );
    assert!(fs::read_to_string(folder.path().join("out.json")).unwrap().contains("schema_version"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "scratch files are left behind");

    assert_fails(
        &folder,
        "tune k.cpp -p chunk=1 --compiler no-such-compiler",
        "cannot start no-such-compiler",
    );
    assert_fails(&folder, "tune k.cpp -p chunk=1 --t4 ./k.cpp", "would overwrite");
    assert_fails(&folder, "tune k.cpp -p chunk=1 --cache new --t4 ./new", "would overwrite");
    assert_fails(&folder, "tune k.cpp -p chunk=1 --reference other=1", "not a parameter");
}

#[test]
fn a_toml_file_holds_options_and_the_command_line_overrides_them() {
    let toml = "\u{feff}file = 'k.cpp'\r\nbudget = 1\nstrategy = 'exhaustive'\njson = true\nflags = ['-O1', '-DUNUSED']\n\
                restrictions = ['chunk > N']\n[parameters]\nchunk = [4, 16, 32, 64]\nspare = ['x']\n[dimensions]\nN = 8\n";
    let folder = folder(&[("k.cpp", SCALE), ("tune.toml", toml), ("typo.toml", "bugdet = 3")]);
    let report = json_of(&folder, "tune --config tune.toml --budget 2");
    assert_eq!(column(&report, "/config/chunk"), json!([16, 32]));
    assert_eq!(report["notes"], json!(["k.cpp never uses the parameter `spare`"]));
    assert_fails(&folder, "tune --config typo.toml", "typo.toml: unexpected argument '--bugdet'");
}

#[test]
fn a_killed_search_resumes_from_its_cache() {
    let folder = folder(&[("k.cpp", SCALE)]);
    let arguments = "tune k.cpp -p chunk=1,2,3,4 --cache results --timeout 100 --json";
    let mut child = wakeline(&folder, arguments).stdout(Stdio::null()).spawn().unwrap();
    let start = Instant::now();
    while fs::read_to_string(folder.path().join("results"))
        .unwrap_or_default()
        .matches('\n')
        .count()
        < 3
    {
        assert!(start.elapsed() < Duration::from_secs(100) && child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(10));
    }
    assert_fails(&folder, arguments, "in use by another search");
    child.kill().unwrap();
    child.wait().unwrap();
    while fs::read_dir(&folder).unwrap().count() > 2 {
        assert!(start.elapsed() < Duration::from_secs(100), "scratch files are left behind");
        thread::sleep(Duration::from_millis(10));
    }

    fs::write(folder.path().join("go"), "").unwrap();
    assert_eq!(column(&json_of(&folder, arguments), "/cached"), json!([true, true, false, false]));
    fs::write(folder.path().join("k.cpp"), SCALE.replace("*=", "+=")).unwrap();
    assert_eq!(
        column(&json_of(&folder, arguments), "/cached"),
        json!([false, false, false, false])
    );
}

#[test]
fn a_replay_takes_a_budget_a_seed_and_new_metrics() {
    let entries: String =
        (1..=30).map(|x| format!("\"{x}\": {{\"x\": {x}, \"time\": {x}}},\n")).collect();
    let folder =
        folder(&[("c.json", &format!("{{\"tune_params_keys\": [\"x\"], \"cache\": {{{entries}"))]);
    let arguments = "tune --replay c.json --budget 12 --seed 5 --json --metric twice=2*time";
    let report = json_of(&folder, arguments);
    assert_eq!((&report["evaluations"], &report), (&json!(12), &json_of(&folder, arguments)));
    assert_eq!(
        report["best"]["metrics"]["twice"],
        2.0 * report["best"]["time_ms"].as_f64().unwrap()
    );
    assert!(output(&folder, "tune --replay c.json").contains("Best of 30: x=1 (1.000 ms)"));
}

#[test]
fn t4_results_replace_only_t4_results() {
    let cache = r#"{"tune_params_keys": ["x"], "cache": {"1": {"x": 1, "time": 1}}}"#;
    let others = [("x.h", "#pragma once\n"), ("other.json", cache), ("c.json", cache)];
    let folder = folder(&others);
    for name in ["x.h", "other.json"] {
        assert_fails(&folder, &format!("tune --replay c.json --t4 {name}"), "is not a T4 file");
    }
    for (name, text) in others {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
    for metric in ["first", "second"] {
        output(&folder, &format!("tune --replay c.json --t4 out --metric {metric}=time"));
        assert!(fs::read_to_string(folder.path().join("out")).unwrap().contains(metric));
    }
}

#[test]
fn a_cache_is_never_written_over_another_file() {
    let folder = folder(&[("k.cpp", SCALE), ("x.h", "#pragma once")]);
    assert_fails(&folder, "tune k.cpp -p chunk=1 --cache x.h", "is not a Wakeline tuning cache");
    assert_eq!(fs::read_to_string(folder.path().join("x.h")).unwrap(), "#pragma once");
}
