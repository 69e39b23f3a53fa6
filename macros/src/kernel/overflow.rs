//! Finds out whether the crate that is being compiled checks for overflow without `debug-assertions`.
//!
//! `cfg(overflow_checks)` is not stable. But a macro runs inside the compiler, and Cargo gives that
//! the option whenever it differs from `debug-assertions`.

use std::sync::LazyLock;
use std::{env, fs};

pub fn is_checked_by_option() -> bool {
    static IS_CHECKED: LazyLock<bool> = LazyLock::new(|| {
        let arguments = env::args_os().map(|it| it.to_string_lossy().into_owned());
        // A long command is in a file, one argument a line.
        let expand = |it: String| {
            it.strip_prefix('@').and_then(|path| fs::read_to_string(path).ok()).unwrap_or(it)
        };
        turns_checks_on(&Vec::from_iter(arguments.map(expand)).join("\n"))
    });
    *IS_CHECKED
}

/// The last mention of the option counts.
fn turns_checks_on(arguments: &str) -> bool {
    let setting = |argument: &str| {
        let option =
            argument.trim_start_matches("--codegen=").trim_start_matches("-C").replace('_', "-");
        Some(matches!(
            option.strip_prefix("overflow-checks")?,
            "" | "=on" | "=yes" | "=y" | "=true"
        ))
    };
    arguments.lines().rev().find_map(setting).unwrap_or(false)
}

#[test]
fn reads_each_spelling_of_the_option() {
    for on in ["-C\noverflow-checks=on", "-Coverflow-checks", "--codegen=overflow_checks=yes"] {
        assert!(turns_checks_on(&format!("rustc\n{on}\nlib.rs")), "{on}");
    }
    for off in ["-O", "-C\noverflow-checks=off", "-Coverflow-checks=on\n-Coverflow-checks=no"] {
        assert!(!turns_checks_on(&format!("rustc\n{off}\nlib.rs")), "{off}");
    }
}
