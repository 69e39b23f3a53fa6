//! Compiles `driver.c`, runs an executable that is linked with it, and reads its records.
//!
//! The driver is the `main` of each executable, and it reads the clock. It is C so that one
//! nanosecond clock serves every language; including `<chrono>` would also double the cost of a
//! small C++ build. The driver restores and compares the arguments after every call, so it catches
//! a race that shows in only one call of eight.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::limits::MAX_ENTRIES;
use crate::source::Data;
use crate::source::compiler::capture;
use crate::{Error, ErrorKind, Outcome, Result, Status, files, process};

/// The name of the function that runs the configuration with this index in an executable.
pub fn entry_name(index: usize) -> String {
    if index == 0 { "wakeline_region".into() } else { format!("wakeline_region_{index}") }
}

/// An executable, and the index of one configuration in it.
pub struct Executable {
    pub path: PathBuf,
    pub entry: usize,
}

/// Compiles the driver for a region with `count` arguments into an object in `folder`.
pub fn compile(folder: &Path, count: usize) -> Result<PathBuf> {
    let arguments: Vec<_> = (0..count).map(|index| format!("work[{index}]")).collect();
    let parameters = if count == 0 { "void".into() } else { vec!["void *"; count].join(", ") };
    let entries: Vec<_> = (0..MAX_ENTRIES).map(entry_name).collect();
    let (arguments, entries) = (arguments.join(", "), entries.join(", "));
    let macros = format!("#define ARGUMENTS {arguments}\n#define PARAMETERS {parameters}\n");
    let macros = format!("{macros}#define ENTRIES {entries}\n");
    files::write(&folder.join("driver.c"), macros + include_str!("driver.c"))?;
    let compiled = capture(Command::new("cc").args(["-c", "-fPIC", "driver.c"]), folder)?;
    let error =
        |cause| Error::new(ErrorKind::Io, format!("`cc` cannot compile the driver:\n{cause}"));
    compiled.map(|_| folder.join("driver.o")).map_err(error)
}

/// Writes the contents of the arguments to a file, one after another, as the driver reads them.
pub fn store(path: &Path, arguments: &[Data]) -> Result<()> {
    let write = |mut file: File| arguments.iter().try_for_each(|data| file.write_all(data.bytes()));
    File::create(path).and_then(write).map_err(Error::io("write", path))
}

/// One run of an executable. The fields are the command line that `driver.c` describes.
pub struct Invocation<'a> {
    pub program: &'a Executable,
    pub calls: usize,
    pub inputs: &'a Path,
    pub expected: &'a Path,
    pub sizes: &'a [usize],
    /// The arguments that are expected to differ from their inputs.
    pub outputs: &'a [usize],
    pub limit: Duration,
}

impl Invocation<'_> {
    /// Runs it, and returns the time of each call in ms, or else the failure. `differs` gets the
    /// index and contents of each argument that is not bit for bit as expected. It returns what is
    /// wrong with the argument, or `None` to accept it.
    pub fn times(
        &self,
        mut differs: impl FnMut(usize, &[u8]) -> Option<String>,
    ) -> Result<Result<Vec<f64>, Outcome>> {
        let path = self.program.path.with_file_name(format!("records-{}", self.program.entry));
        let mut command = Command::new(&self.program.path);
        command.arg(std::process::id().to_string());
        command.args([self.program.entry, self.calls].map(|number| number.to_string()));
        command.args([self.inputs, self.expected, &path]);
        for (index, size) in self.sizes.iter().enumerate() {
            command.arg(format!("{size}{}", if self.outputs.contains(&index) { "" } else { "=" }));
        }
        let exit = process::run(&mut command, Stdio::null(), self.limit)?;
        let Some(status) = exit.status else {
            let message = format!("it ran for more than {:.1} s", self.limit.as_secs_f64());
            let limit_ms = Some(self.limit.as_secs_f64() * 1e3);
            return Ok(Err(Outcome { limit_ms, ..Outcome::failed(Status::TimedOut, message) }));
        };
        let crashed = |cause: &dyn std::fmt::Display| {
            let message = format!("{cause}; {}", exit.errors);
            Ok(Err(Outcome::failed(Status::Crashed, message.trim_end_matches("; "))))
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
                let index = index.filter(|&index| index < self.sizes.len());
                bytes.resize(index.map_or(word.len(), |index| self.sizes[index]), 0);
                if records.read_exact(&mut bytes).is_err() {
                    break;
                }
                if let Some(index) = index {
                    if let Some(difference) = differs(index, &bytes) {
                        return Ok(Err(Outcome::failed(Status::WrongAnswer, difference)));
                    }
                } else if let Some(&nanoseconds) = bytes.first_chunk() {
                    times.push(i64::from_ne_bytes(nanoseconds) as f64 / 1e6);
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
