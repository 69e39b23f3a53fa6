//! Copies the kernels of the benchmark `wide` with `fast_math` on each, so that they are written once.

use std::path::PathBuf;
use std::{env, fs, io};

const KERNELS: &str = "benches/wide/kernels";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_FAST_MATH").is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-changed={KERNELS}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for file in fs::read_dir(KERNELS)? {
        let file = file?;
        let text = fs::read_to_string(file.path())?.replace("#[kernel]", "#[kernel(fast_math)]");
        fs::write(out.join(file.file_name()), text)?;
    }
    let module = format!("#[path = {:?}]\nmod fast_kernels;\n", out.join("mod.rs"));
    fs::write(out.join("fast_kernels.rs"), module)
}
