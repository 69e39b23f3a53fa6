//! The tuner beside Kernel Tuner, which is installed from PyPI into `target/kernel-tuner`.
//!
//! `cargo bench --bench tuning -- [tune] [enumerate] [search] [--once] [--alone] [FOLDER]`
//!
//! `enumerate` reads the T1 files (`*.t1.json`) of FOLDER, or of `WAKELINE_TUNING_SPACES`, and
//! `search` reads its Kernel Tuner caches (`*.json.gz`). `--once` tunes once, not three times;
//! `--alone` searches without the peer.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use wakeline_benches::{Table, interleaved, time};
use wakeline_tuner::{RegionSettings, RegionTarget, Replay, Report, Space, Strategy, Tuner};

const PEER: &str = "kernel_tuner==1.5.0";
/// Its best strategy on the convolution spaces.
const PEER_STRATEGY: &str = "adaptive_tabu_greywolf";
const SEEDS: u64 = 20;

fn here(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/tuning").join(name)
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

struct Peer(PathBuf);

impl Peer {
    fn install() -> Self {
        let venv = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("kernel-tuner");
        if !venv.join("bin/kernel_tuner").exists() {
            succeed(Command::new("python3").args(["-m", "venv"]).arg(&venv));
            succeed(Command::new(venv.join("bin/pip")).args(["install", "--quiet", PEER]));
        }
        Self(venv.join("bin/python"))
    }

    fn run(&self, job: &str, path: &Path, arguments: &[&str]) -> Vec<f64> {
        let folder = tempfile::tempdir().unwrap();
        let mut python = Command::new(&self.0);
        let printed = succeed(
            python.current_dir(&folder).arg(here("peer.py")).arg(job).arg(path).args(arguments),
        );
        printed.lines().last().unwrap().split(' ').map(|number| number.parse().unwrap()).collect()
    }

    /// The seconds of a job that must come to `count`.
    fn seconds(&self, job: &str, path: &Path, arguments: &[&str], count: usize) -> f64 {
        let figures = self.run(job, path, arguments);
        assert_eq!(figures[1], count as f64, "{}", path.display());
        figures[0]
    }
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn name(path: &Path) -> String {
    path.file_name().unwrap().to_string_lossy().into()
}

fn tune(peer: &Peer, rounds: usize) {
    let table = Table::new(
        "Building, checking and timing 32 configurations",
        &["region", "Wakeline", "Kernel Tuner", "ratio"],
    );
    let chunks: Vec<i32> = (1..=32).map(|step| step * 512).collect();
    for path in ["saxpy_acc.F90", "saxpy.F90", "saxpy.cpp", "saxpy_headers.cpp"].map(here) {
        let mut ours = || {
            seconds(|| {
                let space = Space::builder().parameter("chunk", chunks.clone()).build().unwrap();
                let mut target =
                    RegionTarget::new(&path, &space, RegionSettings::default()).unwrap();
                assert_eq!(
                    Tuner::new(&space).run(&mut target).unwrap().ranked().len(),
                    chunks.len()
                );
            })
        };
        let mut theirs = || peer.seconds("tune", &path, &[&format!("{chunks:?}")], chunks.len());
        let [ours, theirs] = interleaved(rounds, [&mut ours, &mut theirs]);
        table.row(&[name(&path), time(ours), time(theirs), format!("{:.1}x", theirs / ours)]);
    }
}

fn enumerate(peer: &Peer, files: &[PathBuf]) {
    let table =
        Table::new("Listing a space", &["space", "valid", "Wakeline", "Kernel Tuner", "ratio"]);
    for path in files {
        let builder = Space::builder().t1(path).unwrap();
        let list = || builder.clone().build().unwrap().count().unwrap();
        let count = list();
        let mut ours = || seconds(|| assert_eq!(list(), count));
        let [ours, theirs] =
            interleaved(5, [&mut ours, &mut || peer.seconds("enumerate", path, &[], count)]);
        table.row(&[
            name(path),
            count.to_string(),
            time(ours),
            time(theirs),
            format!("{:.0}x", theirs / ours),
        ]);
    }
    let huge = (0..12)
        .fold(Space::builder(), |space, index| space.parameter(&format!("p{index}"), 1..=10));
    for (label, restriction) in [
        ("10^12, most valid", "p0 * p11 < 90"),
        ("10^12, few valid", "p0 * p9 * p10 * p11 == 10**4"),
    ] {
        let ours = seconds(|| {
            assert_eq!(huge.clone().restrict(restriction).build().unwrap().count(), None)
        });
        table.row(&[label, "sampled", &time(ours), "not run", ""]);
    }
}

fn search(peer: Option<&Peer>, files: &[PathBuf]) {
    let title = format!("The optimum over the best time found: mean of {SEEDS} seeds, by budget");
    let table = Table::new(
        &title,
        &[
            "space",
            "guided 50",
            "guided 100",
            "guided 200",
            "random 100",
            "Kernel Tuner 100",
            "Kernel Tuner 200",
        ],
    );
    for path in files {
        let mut replay = Replay::open(path).unwrap();
        let space = replay.space(Space::builder()).unwrap();
        let best = |report: Report| {
            report.best().and_then(|best| best.outcome.time_ms).unwrap_or(f64::INFINITY)
        };
        let optimum = best(Tuner::new(&space).run(&mut replay).unwrap());
        let quality = |times: Vec<f64>| {
            format!("{:.3}", times.iter().map(|time| optimum / time).sum::<f64>() / SEEDS as f64)
        };

        let mut row = vec![name(path)];
        for (strategy, budget) in [
            (Strategy::Guided, 50),
            (Strategy::Guided, 100),
            (Strategy::Guided, 200),
            (Strategy::Random, 100),
        ] {
            let tuner = Tuner::new(&space).strategy(strategy).budget(budget);
            row.push(quality(
                (0..SEEDS)
                    .map(|seed| best(tuner.clone().seed(seed).run(&mut replay).unwrap()))
                    .collect(),
            ));
        }
        let theirs = |budget| {
            Some(quality(peer?.run("search", path, &[PEER_STRATEGY, budget, &SEEDS.to_string()])))
        };
        row.extend(["100", "200"].map(|budget| theirs(budget).unwrap_or("not run".into())));
        table.row(&row);
    }
}

fn main() {
    const JOBS: [&str; 3] = ["tune", "enumerate", "search"];
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let has = |word: &str| arguments.iter().any(|argument| argument == word);
    let wants = |job| has(job) || !JOBS.into_iter().any(has);
    let folder = arguments
        .iter()
        .find(|argument| !argument.starts_with('-') && !JOBS.contains(&argument.as_str()));
    let folder =
        folder.map(PathBuf::from).or(std::env::var_os("WAKELINE_TUNING_SPACES").map(PathBuf::from));
    let files = |suffix| -> Vec<_> {
        let entries =
            folder.iter().flat_map(|folder| folder.read_dir().expect("the folder of spaces"));
        let mut paths: Vec<_> =
            entries.map(|entry| entry.unwrap().path().canonicalize().unwrap()).collect();
        paths.retain(|path| name(path).ends_with(suffix));
        paths.sort();
        paths
    };

    let peer = Peer::install();
    if wants("tune") {
        tune(&peer, if has("--once") { 1 } else { 3 });
    }
    if wants("enumerate") {
        enumerate(&peer, &files(".t1.json"));
    }
    if wants("search") {
        search((!has("--alone")).then_some(&peer), &files(".json.gz"));
    }
    if folder.is_none() {
        println!("\nNo recorded space was measured: name a folder of them.");
    }
}
