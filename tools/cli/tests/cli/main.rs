//! The `wakeline` command, run as a user runs it.

mod diff;
mod kokkos;
mod ranks;
mod show;
mod trace_text;
mod traces;
mod tuning;

use std::process::Command;

use tempfile::TempDir;

/// A folder with these files.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// The command, with its arguments split as a shell would.
fn wakeline(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wakeline"));
    command.current_dir(folder).env("TMPDIR", folder.path()).args(shlex::split(arguments).unwrap());
    command
}

/// The standard output of a run that succeeds and prints nothing else.
#[track_caller]
fn output(folder: &TempDir, arguments: &str) -> String {
    let output = wakeline(folder, arguments).output().unwrap();
    assert_eq!((&*String::from_utf8_lossy(&output.stderr), output.status.code()), ("", Some(0)));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(folder: &TempDir, arguments: &str, expected: &str) {
    let output = wakeline(folder, arguments).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && message.contains(expected),
        "{expected} not in:\n{message}"
    );
}
