//! Keeps an output from overwriting a file of another kind, such as a trace that was named by
//! mistake.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::common::Result;
use crate::junit;

const EXPORT_START: &str = r#"{"displayTimeUnit":"ns","traceEvents":["#;

#[derive(Clone, Copy)]
pub enum Kind {
    ChromeTrace,
    Junit,
    T4,
}

/// Fails if writing to `path` would destroy a file of another kind. Empty files, pipes and devices
/// pass.
pub fn check_replaceable(path: &Path, kind: Kind) -> Result {
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Ok(());
    }
    let file = File::open(path).map_err(|cause| format!("cannot read {path:?}: {cause}"))?;
    let name = match kind {
        Kind::ChromeTrace if !starts_with(&file, EXPORT_START) => "an exported trace",
        Kind::Junit if !starts_with(&file, junit::START) => "a JUnit file of this command's",
        Kind::T4 if !is_t4(&file) => "a T4 file",
        _ => return Ok(()),
    };
    Err(format!("{path:?} exists and is not {name}; choose another output, or remove it").into())
}

/// An output can be long, or cut short, so only its start is read.
fn starts_with(mut file: &File, expected: &str) -> bool {
    let mut start = vec![0; expected.len()];
    file.read_exact(&mut start).is_ok() && start == expected.as_bytes()
}

fn is_t4(file: &File) -> bool {
    #[derive(Deserialize)]
    struct T4 {
        #[serde(rename = "schema_version")]
        _version: String,
        #[serde(rename = "results")]
        _results: Vec<IgnoredAny>,
    }

    serde_json::from_reader::<_, T4>(BufReader::new(file)).is_ok()
}
