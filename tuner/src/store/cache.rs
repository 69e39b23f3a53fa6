//! The tuner's cache file: a header line, then one line of JSON for each result.
//!
//! Lines are only ever appended, so a search that is killed loses no finished result. Each line has
//! a key, the digest of the target's fingerprint, and only lines with the current key are reused.
//!
//! The cache is off unless the user names a file, because a time can go stale for reasons that no
//! key can see, such as the machine's load or clock speed.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Config, Error, ErrorKind, Outcome, Result, Value, files};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    wakeline_tuning_cache: u32,
}

#[derive(Serialize, Deserialize)]
struct CacheLine {
    key: String,
    config: BTreeMap<String, Value>,
    #[serde(flatten)]
    outcome: Outcome,
}

pub struct Cache {
    path: PathBuf,
    file: File,
    key: String,
    known: HashMap<String, Outcome>,
}

impl Cache {
    /// Opens or creates the file, and loads the results that were stored under `fingerprint`.
    pub fn open(path: &Path, fingerprint: &str) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let mut file = file.map_err(Error::io("open", path))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let message = format!("{} is in use by another search", path.display());
            return Err(Error::new(ErrorKind::Io, message));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(Error::io("read", path))?;
        let key = files::digest(fingerprint);
        let mut cache = Self { path: path.into(), file, key, known: HashMap::new() };

        // A file that is empty, or that was cut within its header, gets the rest of the header.
        let header = json_line(&Header { wakeline_tuning_cache: VERSION });
        match header.as_bytes().strip_prefix(&bytes[..]) {
            Some(missing) => cache.append(missing)?,
            None => cache.load(&bytes)?,
        }
        Ok(cache)
    }

    fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let path = self.path.clone();
        let malformed = |cause: String| files::malformed(&path, "a Wakeline tuning cache", cause);
        let text = String::from_utf8_lossy(bytes);
        let lines = text.trim_start_matches(files::BYTE_ORDER_MARK).split_inclusive('\n');
        let mut lines = (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty());
        match serde_json::from_str(lines.next().unwrap_or_default().1) {
            Ok(Header { wakeline_tuning_cache: VERSION }) => {}
            Ok(Header { wakeline_tuning_cache: other }) => {
                let cause = format!("its version is {other}, and this tool reads {VERSION}");
                return Err(malformed(cause));
            }
            Err(_) => return Err(malformed("its header is missing".into())),
        }
        for (number, line) in lines {
            match serde_json::from_str::<CacheLine>(line) {
                Ok(entry) if entry.key == self.key => {
                    self.known.insert(json_line(&entry.config), entry.outcome);
                }
                Ok(_) => {}
                // A kill can cut only the last line. The result on it was never reported.
                Err(_) if !line.ends_with('\n') => {
                    let whole =
                        bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
                    return self.file.set_len(whole as u64).map_err(Error::io("repair", &path));
                }
                Err(cause) => return Err(malformed(format!("line {number} is damaged ({cause})"))),
            }
        }
        if bytes.ends_with(b"\n") { Ok(()) } else { self.append(b"\n") }
    }

    pub fn get(&self, config: &Config) -> Option<&Outcome> {
        self.known.get(&json_line(&by_name(config)))
    }

    pub fn put(&mut self, config: &Config, outcome: &Outcome) -> Result<()> {
        let entry =
            CacheLine { key: self.key.clone(), config: by_name(config), outcome: outcome.clone() };
        self.append(json_line(&entry).as_bytes())
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(Error::io("write", &self.path))
    }
}

impl Drop for Cache {
    // Closing the file may not release the lock: a child process that another thread is starting
    // shares the descriptor for a moment.
    fn drop(&mut self) {
        _ = self.file.unlock();
    }
}

/// The configuration sorted by name, so that the order of the parameters does not matter.
fn by_name(config: &Config) -> BTreeMap<String, Value> {
    config.iter().map(|(name, value)| (name.into(), value.clone())).collect()
}

fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("all keys are strings") + "\n"
}
