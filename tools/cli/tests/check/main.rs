//! `wakeline check`, run as a user runs it.

mod both_ways;
mod fuzz;
mod inputs;
mod kokkos_page;
mod misfits;
mod mistakes;
mod processes;
mod results;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// A folder in which the command runs.
struct Folder(TempDir);

/// What a run printed, on both streams, and its exit code.
struct Run {
    text: String,
    code: i32,
}

impl Folder {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn check(&self, arguments: &[&str]) -> Run {
        self.check_piped(arguments, b"")
    }

    fn check_piped(&self, arguments: &[&str], input: &[u8]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wakeline"));
        command.current_dir(&self.0).arg("check").args(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // The command may end before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        Run::of(child.wait_with_output().unwrap())
    }
}

impl Run {
    fn of(output: Output) -> Self {
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self { code: output.status.code().unwrap_or_else(|| panic!("it crashed: {text}")), text }
    }

    #[track_caller]
    fn ends(&self, code: i32, expected: &str) -> &Self {
        assert!(
            self.code == code && self.text.contains(expected),
            "expected {code} and {expected:?}, got {}:\n{}",
            self.code,
            self.text
        );
        self
    }

    /// For each rule, `None` if it holds, and otherwise its report.
    fn reports(&self) -> Vec<Option<String>> {
        let mut reports = Vec::<Option<String>>::new();
        for line in self.text.lines() {
            match (line.strip_prefix("    ").or(line.is_empty().then_some("")), reports.last_mut())
            {
                (Some(line), Some(Some(report))) => *report += &format!("{line}\n"),
                _ if line.starts_with("ok ") => reports.push(None),
                _ if line.starts_with("FAILED ") || line.starts_with("ERROR ") => {
                    reports.push(Some(String::new()))
                }
                _ => {}
            }
        }
        reports.into_iter().map(|report| report.map(|it| it.trim().into())).collect()
    }
}
