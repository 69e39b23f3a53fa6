//! The tuner's side of `driver.c`.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::source::Data;
use crate::source::compiler::capture;
use crate::{Error, ErrorKind, Outcome, Result, Status, files, process};

/// How many configurations one program can hold.
pub const ENTRIES: usize = 32;

/// The function of a program's configuration with this index.
pub fn entry_name(index: usize) -> String {
    if index == 0 { "wakeline_region".into() } else { format!("wakeline_region_{index}") }
}

/// A built configuration.
pub struct Program {
    pub path: PathBuf,
    pub entry: usize,
}

/// Compiles the driver for a region with `count` arguments into an object in `folder`.
pub fn compile(folder: &Path, count: usize) -> Result<PathBuf> {
    let arguments: Vec<_> = (0..count).map(|index| format!("work[{index}]")).collect();
    let parameters = if count == 0 { "void".into() } else { vec!["void *"; count].join(", ") };
    let entries: Vec<_> = (0..ENTRIES).map(entry_name).collect();
    let macros = [
        ("ARGUMENTS", arguments.join(", ")),
        ("PARAMETERS", parameters),
        ("ENTRIES", entries.join(", ")),
    ];
    let macros = macros.map(|(name, value)| format!("#define {name} {value}\n")).concat();
    files::write(&folder.join("driver.c"), macros + include_str!("driver.c"))?;
    match capture(Command::new("cc").args(["-c", "-fPIC", "driver.c"]), folder)? {
        Ok(_) => Ok(folder.join("driver.o")),
        Err(cause) => {
            Err(Error::new(ErrorKind::Io, format!("`cc` cannot compile the driver:\n{cause}")))
        }
    }
}

/// Writes the arguments one after another.
pub fn store(path: &Path, arguments: &[Data]) -> Result<()> {
    let write = |mut file: File| arguments.iter().try_for_each(|data| file.write_all(data.bytes()));
    File::create(path).and_then(write).map_err(Error::io("write", path))
}

pub struct Run<'a> {
    pub program: &'a Program,
    pub calls: usize,
    pub inputs: &'a Path,
    pub expected: &'a Path,
    pub sizes: &'a [usize],
    /// The arguments that are expected to differ from their inputs.
    pub outputs: &'a [usize],
    pub limit: Duration,
}

impl Run<'_> {
    /// The time of each call in ms, or else the failure. `differs` is given each argument that is
    /// not as expected, and says what is wrong with it, if anything.
    pub fn times(
        &self,
        mut differs: impl FnMut(usize, &[u8]) -> Option<String>,
    ) -> Result<Result<Vec<f64>, Outcome>> {
        let path = self.program.path.with_file_name(format!("records-{}", self.program.entry));
        let mut command = Command::new(&self.program.path);
        command.args([
            std::process::id().to_string(),
            self.program.entry.to_string(),
            self.calls.to_string(),
        ]);
        command.args([self.inputs, self.expected, &path]);
        let suffix = |index| if self.outputs.contains(&index) { "" } else { "=" };
        command.args(
            self.sizes.iter().enumerate().map(|(index, size)| format!("{size}{}", suffix(index))),
        );
        let exit = process::run(&mut command, Stdio::null(), self.limit)?;
        let Some(status) = exit.status else {
            let message = format!("it ran for more than {:.1} s", self.limit.as_secs_f64());
            let limit_ms = Some(self.limit.as_secs_f64() * 1e3);
            return Ok(Err(Outcome { limit_ms, ..Outcome::failed(Status::TimedOut, message) }));
        };
        let crashed = |cause: &dyn std::fmt::Display| {
            Ok(Err(Outcome::failed(
                Status::Crashed,
                format!("{cause}; {}", exit.errors).trim_end_matches("; "),
            )))
        };
        if !status.success() {
            return crashed(&status);
        }

        let mut times = Vec::new();
        if let Ok(file) = File::open(&path) {
            _ = std::fs::remove_file(&path);
            let (mut records, mut word, mut bytes) = (BufReader::new(file), [0; 8], Vec::new());
            while records.read_exact(&mut word).is_ok() {
                let index = usize::try_from(i64::from_ne_bytes(word)).ok();
                bytes.resize(
                    index.and_then(|index| self.sizes.get(index).copied()).unwrap_or(word.len()),
                    0,
                );
                if records.read_exact(&mut bytes).is_err() {
                    break;
                }
                match index.filter(|&index| index < self.sizes.len()) {
                    None => times.extend(
                        bytes.first_chunk().map(|&time| i64::from_ne_bytes(time) as f64 / 1e6),
                    ),
                    Some(index) => {
                        if let Some(difference) = differs(index, &bytes) {
                            return Ok(Err(Outcome::failed(Status::WrongAnswer, difference)));
                        }
                    }
                }
            }
        }
        if times.len() == self.calls {
            Ok(Ok(times))
        } else {
            crashed(&"it left before the end of the region")
        }
    }
}
