//! The tuner's own cache, and replays of Kernel Tuner's.

use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::write::GzEncoder;
use tempfile::NamedTempFile;
use wakeline_tuner::{Config, Outcome, Replay, Report, Result, Space, Status, Target, Tuner};

use crate::{assert_error, int, statuses};

struct Keyed(&'static str);

impl Target for Keyed {
    fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
        Ok(Outcome::timed(vec![1.0 / f64::from(int(config, "x"))]))
    }

    fn fingerprint(&self) -> Result<Option<String>> {
        Ok(Some(self.0.into()))
    }
}

/// How many of three results come from the cache.
fn reused(path: &Path, key: &'static str) -> Result<usize> {
    let space = Space::builder().parameter("x", [1, 2, 3]).build()?;
    let report = Tuner::new(&space).cache(path).run(&mut Keyed(key))?;
    assert_eq!(report.best().unwrap().outcome.time_ms, Some(1.0 / 3.0));
    Ok(report.trials().iter().filter(|trial| trial.cached).count())
}

#[test]
fn a_cache_cut_at_any_byte_keeps_its_whole_results() {
    let file = NamedTempFile::new().unwrap();
    assert_eq!(reused(file.path(), "a").unwrap(), 0);
    let whole = fs::read_to_string(&file).unwrap();
    for cut in 0..=whole.len() {
        fs::write(&file, &whole[..cut]).unwrap();
        assert_eq!(
            reused(file.path(), "a").unwrap(),
            whole[..cut].matches("]}").count(),
            "cut at {cut}"
        );
        assert_eq!(fs::read_to_string(&file).unwrap(), whole);
    }
}

#[test]
fn a_cache_of_version_1_opens_whole() {
    let (file, text) = (NamedTempFile::new().unwrap(), include_str!("fixtures/version-1.cache"));
    fs::write(&file, text).unwrap();
    let space = Space::builder().parameter("x", 0..5).parameter("mode", ["static"]);
    let space = space.parameter("scale", [0.5]).parameter("on", [true]).build().unwrap();
    let report = Tuner::new(&space).cache(file.path()).run(&mut Keyed("version 1")).unwrap();
    let failures = [Status::CompileFailed, Status::Crashed, Status::TimedOut, Status::WrongAnswer];
    assert_eq!(statuses(&report), [&[Status::Ok][..], &failures].concat());
    for (trial, line) in report.trials().iter().zip(text.lines().skip(1)) {
        let outcome = serde_json::to_string(&trial.outcome).unwrap();
        assert!(trial.cached && line.ends_with(&outcome[1..]), "{outcome} is not in {line}");
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
}

#[test]
fn results_are_reused_only_under_their_own_key() {
    let file = NamedTempFile::new().unwrap();
    assert_eq!(["a", "b", "a", "b"].map(|key| reused(file.path(), key).unwrap()), [0, 0, 3, 3]);
}

#[test]
fn another_kind_of_file_is_refused_and_left_alone() {
    let file = NamedTempFile::new().unwrap();
    for (text, expected) in [
        ("int main() {}", "header is missing"),
        ("{\"wakeline_tuning_cache\":2}\n", "version is 2"),
        ("{\"wakeline_tuning_cache\":1}\nnonsense\n", "line 2 is damaged"),
    ] {
        fs::write(&file, text).unwrap();
        assert_error(reused(file.path(), "a"), &[expected]);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
}

const KERNEL_TUNER: &str = r#"{"device_name": "NaN", "tune_params_keys": ["x", "mode"],
"tune_params": {"x": [1, 2, 3, 4, 5, 6], "mode": ["a,b"]}, "objective": ["time"], "cache": {
"1,a,b": {"x": 1, "mode": "a,b", "time": 2.5, "times": [2.0, 3.0], "GB/s": -Infinity},
"2,a,b": {"x": 2, "mode": "a,b", "time": "CompilationFailedConfig"},
"3,a,b": {"x": 3, "mode": "a,b", "time": 0.1, "__error__": "RuntimeFailedConfig"},
"4,a,b": {"x": 4, "mode": "a,b", "time": 1e20},
"9,a,b": {"x": 9, "mode": "a,b", "time": 1.5}}}"#;

fn replay(bytes: &[u8], restriction: &str) -> Result<Report> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let mut replay = Replay::open(&file)?;
    let report =
        Tuner::new(&replay.space(Space::builder().restrict(restriction))?).run(&mut replay);
    assert_eq!(fs::read(&file).unwrap(), bytes);
    report
}

#[test]
fn a_replay_reads_old_new_and_gzip_caches() {
    let report = replay(KERNEL_TUNER.as_bytes(), "True").unwrap();
    assert_eq!(
        statuses(&report),
        [Status::Ok, Status::CompileFailed, Status::Crashed, Status::Invalid, Status::Ok]
    );
    assert_eq!(report.best().unwrap().config.to_string(), "x=9 mode=a,b");

    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(KERNEL_TUNER.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    assert_eq!(replay(&gzip, "True").unwrap(), report);
    assert_eq!(replay(&gzip[..gzip.len() - 20], "True").unwrap().trials(), &report.trials()[..4]);
    assert_eq!(replay(&gzip, "x < 9").unwrap().best().unwrap().outcome.time_ms, Some(2.5));
    assert_error(replay(b"{\"results\": []}", "True"), &["not a Kernel Tuner cache"]);
}

#[test]
fn an_interrupted_replay_gives_its_whole_entries() {
    let first_entry_ends = KERNEL_TUNER.find("},\n\"2").unwrap() + 1;
    for cut in first_entry_ends..KERNEL_TUNER.len() - 1 {
        let report = replay(&KERNEL_TUNER.as_bytes()[..cut], "True").unwrap();
        assert_eq!(
            report.trials().len(),
            KERNEL_TUNER[..cut].matches('}').count() - 1,
            "cut at {cut}"
        );
        assert!(report.notes()[0].contains("cut short"));
    }
}
