//! Writes random programs in the kernel language. `WAKELINE_PROGRAM_SEED` chooses others, and
//! `WAKELINE_PROGRAM_COUNT` more. `WAKELINE_TEAM_PROGRAM_COUNT`, and likewise `GRID`, `INDEX` and `LANE`,
//! do so for the other kinds.

mod writer;

use std::{env, fs, path::Path};

fn main() {
    write("programs.rs", setting("WAKELINE_PROGRAM_COUNT", 12), |seed| {
        let source = writer::program(seed);
        // The same text as plain Rust is the oracle.
        let plain = source.replace("#[device]", "").replace("#[kernel]", "");
        let modules = module("seed", seed, &source) + &module("plain", seed, &plain);
        (modules, format!("visit!(visitor, seed_{seed}, plain_{seed}, {source:?});\n"))
    });
    write("teams.rs", setting("WAKELINE_TEAM_PROGRAM_COUNT", 8), |seed| {
        let (source, tile) = writer::teams::program(seed);
        let method = if tile.len() == 1 { "line" } else { "plane" };
        let visit =
            format!("visitor.{method}::<seed_{seed}::run>({seed}, {source:?}, {tile:?});\n");
        (module("seed", seed, &source), visit)
    });
    write("grids.rs", setting("WAKELINE_GRID_PROGRAM_COUNT", 6), |seed| {
        let source = writer::grids::program(seed);
        (module("seed", seed, &source), format!("visit!(visitor, seed_{seed}, {source:?});\n"))
    });
    write("indices.rs", setting("WAKELINE_INDEX_PROGRAM_COUNT", 12), |seed| {
        let source = writer::indices::program(seed);
        let visit =
            format!("visitor.visit({source:?}, seed_{seed}::run::call, seed_{seed}::run);\n");
        (module("seed", seed, &source), visit)
    });
    write("lanes.rs", setting("WAKELINE_LANE_PROGRAM_COUNT", 10), |seed| {
        let source = writer::lanes::program(seed);
        (module("seed", seed, &source), format!("visit!(visitor, seed_{seed}, {source:?});\n"))
    });
}

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

fn module(name: &str, seed: u64, source: &str) -> String {
    format!("mod {name}_{seed} {{ use super::*; {source} }}\n")
}

/// `program` gives the modules for a seed, and the statement that visits them.
fn write(file: &str, count: u64, program: impl Fn(u64) -> (String, String)) {
    let first = setting("WAKELINE_PROGRAM_SEED", 0);
    let (modules, visits): (String, String) = (first..first + count).map(program).unzip();
    let all = format!(
        "{modules}/// Visits each program.\npub fn visit_all(visitor: &mut impl Visitor) {{\n{visits}}}\n"
    );
    let directory = env::var("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&directory).join(file), all).expect("the directory is writable");
}
