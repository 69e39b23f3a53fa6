//! Reading and writing whole files.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::limits::MAX_TEXT_BYTES;
use crate::{Error, ErrorKind, Result};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// Reads a file that people edit. Bytes that are not UTF-8, as in old comments, are replaced.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(Error::io("read", path))? as u64 > MAX_TEXT_BYTES {
        return Err(malformed(
            path,
            "readable",
            format!("it is larger than {} MiB", MAX_TEXT_BYTES >> 20),
        ));
    }
    if bytes.contains(&0) {
        return Err(malformed(path, "UTF-8 text", "it has zero bytes"));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches(BYTE_ORDER_MARK).into())
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, contents).map_err(Error::io("write", path))
}

/// The error for a file that is not of the `expected` format.
pub fn malformed(path: &Path, expected: &str, cause: impl Display) -> Error {
    Error::new(ErrorKind::Format, format!("{} is not {expected}: {cause}", path.display()))
}

/// The first 128 bits of the SHA-256 hash, in hexadecimal. Cache keys are made of these.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
