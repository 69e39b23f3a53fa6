//! Writes random programs in the kernel language. `WAKELINE_PROGRAM_SEED` and
//! `WAKELINE_PROGRAM_COUNT` choose others, or more.

mod writer;

use std::{env, fs, path::Path};

fn main() {
    let setting = |name: &str, default: u64| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
    };
    let first = setting("WAKELINE_PROGRAM_SEED", 0);
    let (mut modules, mut visits) = (String::new(), String::new());
    for seed in first..first + setting("WAKELINE_PROGRAM_COUNT", 12) {
        let source = writer::program(seed);
        // The same text as plain Rust is the oracle.
        let plain = source.replace("#[device]", "").replace("#[kernel]", "");
        modules += &format!(
            "mod seed_{seed} {{ use super::*; {source} }}\nmod plain_{seed} {{ use super::*; {plain} }}\n"
        );
        visits += &format!("visit!(visitor, seed_{seed}, plain_{seed}, {source:?});\n");
    }
    let all = format!(
        "{modules}/// Visits each program.\npub fn visit_all(visitor: &mut impl Visitor) {{\n{visits}}}\n"
    );
    let directory = env::var("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&directory).join("programs.rs"), all).expect("the directory is writable");
}
