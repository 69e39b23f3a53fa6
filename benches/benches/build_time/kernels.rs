//! Builds a program that launches 30 kernels of the benchmark `wide` on both spaces.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use wakeline_benches::{Table, interleaved, median, time};

const ROUNDS: usize = 3;

const MODULES: [(&str, &str); 6] = [
    ("data", include_str!("../wide/data.rs")),
    ("job", include_str!("../wide/job.rs")),
    ("streams", include_str!("../wide/kernels/streams.rs")),
    ("stencils", include_str!("../wide/kernels/stencils.rs")),
    ("algebra", include_str!("../wide/kernels/algebra.rs")),
    ("functions", include_str!("../wide/kernels/functions.rs")),
];

/// It only has to keep every kernel from being dead code.
const MAIN: &str = "
fn keep<E: wakeline::prelude::ExecutionSpace>() {
    let groups = [streams::group::<E>(), stencils::group(), algebra::group(), functions::group()];
    assert_eq!(std::hint::black_box(groups).iter().map(|it| it.entries.len()).sum::<usize>(), 30);
}

fn main() {
    keep::<wakeline::prelude::Cpu>();
    keep::<wakeline::prelude::Gpu>();
}
";

struct Program {
    folder: PathBuf,
}

impl Program {
    fn new(name: &str, checkout: &Path) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build_time").join(name);
        fs::create_dir_all(&folder).unwrap();
        // No generic code of these crates is in the program, so optimising them would only delay the run.
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n[[bin]]\nname = {name:?}\npath = \"main.rs\"\n\
             [dependencies]\nwakeline = {{ path = {:?}, default-features = false, features = [\"cpu\", \"gpu\"] }}\n\
             [workspace]\n[profile.release.package]\nvulkano.opt-level = 0\nrspirv.opt-level = 0\n",
            checkout.join("runtime")
        );
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        Self { folder }
    }

    /// Builds the whole file again. Only the first call for a profile builds its dependencies.
    fn build(&self, profile: &str) -> f64 {
        let mut source = "#![allow(unused)]\n".to_owned();
        for (name, text) in MODULES {
            source += &format!("mod {name} {{\n{}}}\n", text.replace("include_str!", "stringify!"));
        }
        fs::write(self.folder.join("main.rs"), source + MAIN).unwrap();
        let start = Instant::now();
        self.cargo("build", profile);
        let elapsed = start.elapsed().as_secs_f64();
        self.cargo("run", profile);
        elapsed
    }

    fn cargo(&self, command: &str, profile: &str) {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([command, "--offline", "--profile", profile]).current_dir(&self.folder);
        cargo.env("CARGO_TARGET_DIR", self.folder.with_file_name("target"));
        let output = cargo.env("CARGO_INCREMENTAL", "0").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

pub fn run(workspace: &Path) {
    let ours = Program::new("this", workspace);
    let other = env::args().find_map(|word| Some(PathBuf::from(word.strip_prefix("beside=")?)));
    let other = other.map(|checkout| Program::new("other", &checkout.canonicalize().unwrap()));
    let columns = ["profile", "this checkout", "the other", "this / the other"];
    let table = Table::new("`cargo build` of 30 kernels for both spaces", &columns);
    for profile in ["dev", "release"] {
        ours.build(profile);
        let Some(other) = &other else {
            let seconds = median((0..ROUNDS).map(|_| ours.build(profile)).collect());
            table.row(&[profile, &time(seconds), "", ""]);
            continue;
        };
        other.build(profile);
        let [ours, theirs] =
            interleaved(ROUNDS, [&mut || ours.build(profile), &mut || other.build(profile)]);
        table.row(&[profile, &time(ours), &time(theirs), &format!("{:.2}", ours / theirs)]);
    }
}
