//! Searches the recorded results of a Kernel Tuner cache file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value as Json;

use crate::{
    Config, Error, ErrorKind, Outcome, Result, Space, SpaceBuilder, Status, Target, Value,
};
use crate::{files, tokens};

const MAX_BYTES: u64 = 2 << 30;
/// The time that the oldest caches give a configuration that failed.
const FAILED_TIME: f64 = 1e20;

/// A Kernel Tuner cache as a [`Target`]: each evaluation is a look-up. The file is only read.
///
/// ```
/// use wakeline_tuner::{Replay, Space, Tuner};
///
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, r#"{"tune_params_keys": ["tile"],
///     "cache": {"1": {"time": 3.0}, "2": {"time": 2.0}, "4": {"time": 1.0}}}"#)?;
/// let mut replay = Replay::open(&file)?;
/// let space = replay.space(Space::builder().restrict("tile <= 2"))?;
/// let report = Tuner::new(&space).run(&mut replay)?;
/// assert_eq!(report.best().unwrap().config.to_string(), "tile=2");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Replay {
    domains: Vec<Domain>,
    outcomes: HashMap<Vec<usize>, Outcome>,
    interrupted: bool,
}

#[derive(Debug, Default)]
struct Domain {
    name: String,
    values: Vec<Value>,
    indices: HashMap<String, usize>,
}

impl Domain {
    /// The index of `value`. A resumed cache can hold values that its header does not list.
    fn index(&mut self, value: Value) -> usize {
        *self.indices.entry(value.to_string()).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }
}

impl Replay {
    /// Reads a cache, plain or gzip. One that was cut short gives the entries that are whole.
    ///
    /// # Errors
    /// `Io` if it cannot be read. `Format` if it is no such cache, or has no entry.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let malformed = |cause: String| files::malformed(path, "a Kernel Tuner cache", cause);
        let bytes = read(path).map_err(Error::io("read", path))?;
        let text = String::from_utf8_lossy(&bytes);
        let text = without_python_constants(text.trim_start_matches(files::BYTE_ORDER_MARK));

        let mut contents = Contents::default();
        let mut replay = Self::default();
        match serde_json::Deserializer::from_str(&text).deserialize_map(&mut contents) {
            Ok(()) => {}
            Err(cause) if cause.is_eof() => replay.interrupted = true,
            Err(cause) => return Err(malformed(cause.to_string())),
        }
        if contents.names.is_empty() || contents.entries.is_empty() {
            return Err(malformed(
                "it needs `tune_params_keys` and at least one entry in `cache`".into(),
            ));
        }
        for name in contents.names {
            let listed = contents.values.remove(&name).unwrap_or_default();
            let mut domain = Domain { name, ..Domain::default() };
            listed.iter().for_each(|json| _ = domain.index(value(json)));
            replay.domains.push(domain);
        }
        for entry in contents.entries {
            let row = replay.row(&entry).map_err(malformed)?;
            replay.outcomes.insert(row, entry.outcome().map_err(malformed)?);
        }
        Ok(replay)
    }

    fn row(&mut self, entry: &Entry) -> Result<Vec<usize>, String> {
        let in_key: Vec<_> = entry.key.split(',').collect();
        let in_key = if in_key.len() == self.domains.len() { &in_key[..] } else { &[] };
        let index = |(place, domain): (usize, &mut Domain)| {
            let field = entry.fields.get(&domain.name).map(value);
            let value = field.or_else(|| in_key.get(place).map(|text| Value::parse(text)));
            let missing = || format!("entry `{}` has no `{}`", entry.key, domain.name);
            value.ok_or_else(missing).map(|value| domain.index(value))
        };
        self.domains.iter_mut().enumerate().map(index).collect()
    }

    /// The recorded configurations that satisfy the restrictions of `restrictions`.
    ///
    /// # Errors
    /// Those of [`SpaceBuilder::build`]; `Space` if `restrictions` has parameters of its own.
    pub fn space(&self, restrictions: SpaceBuilder) -> Result<Space> {
        if restrictions.has_parameters() {
            let message =
                "a replay takes its parameters from the cache; narrow them with restrictions";
            return Err(Error::new(ErrorKind::Space, message));
        }
        let add = |space: SpaceBuilder, of: &Domain| space.parameter(&of.name, of.values.clone());
        self.domains.iter().fold(restrictions, add).build_from(self.outcomes.keys())
    }
}

impl Target for Replay {
    fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
        let index = |of: &Domain| of.indices.get(&config.get(&of.name)?.to_string()).copied();
        let row: Option<Vec<_>> = self.domains.iter().map(index).collect();
        let outcome = row.and_then(|row| self.outcomes.get(&row).cloned());
        outcome.ok_or_else(|| Error::new(ErrorKind::Space, format!("the cache has no `{config}`")))
    }

    fn notes(&self) -> Vec<String> {
        let note = format!("the cache was cut short after {} whole entries", self.outcomes.len());
        self.interrupted.then_some(note).into_iter().collect()
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = BufReader::new(File::open(path)?);
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let reader: Box<dyn Read> =
        if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    match reader.take(MAX_BYTES).read_to_end(&mut bytes) {
        Ok(length) if length as u64 == MAX_BYTES => {
            Err(io::Error::other("it holds more than 2 GiB"))
        }
        Err(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => Err(cause),
        _ => Ok(bytes),
    }
}

/// Python writes `NaN` and `Infinity`, which are not JSON.
fn without_python_constants(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    let mut clean = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        let sign = usize::from(rest.starts_with("-Infinity"));
        let (token, after) =
            rest[sign..].split_at(tokens::token_length(&rest[sign..], &crate::python::LEXICON));
        clean.push_str(if matches!(token, "NaN" | "Infinity") { "null" } else { token });
        rest = after;
    }
    clean.into()
}

fn value(json: &Json) -> Value {
    match json {
        Json::Null => "None".into(),
        _ => serde::Deserialize::deserialize(json).unwrap_or_else(|_| json.to_string().into()),
    }
}

struct Entry {
    key: String,
    fields: serde_json::Map<String, Json>,
}

impl Entry {
    fn outcome(&self) -> Result<Outcome, String> {
        let field = |name| self.fields.get(name);
        let failure =
            field("__error__").and_then(Json::as_str).or(field("time").and_then(Json::as_str));
        let mut outcome = match (failure, field("time").map(Json::as_f64)) {
            (Some(name @ "CompilationFailedConfig"), _) => {
                Outcome::failed(Status::CompileFailed, name)
            }
            (Some(name @ "RuntimeFailedConfig"), _) => Outcome::failed(Status::Crashed, name),
            (Some(name), _) if name.trim().parse::<f64>().is_err() => {
                Outcome::failed(Status::Invalid, name)
            }
            (Some(_), _) => return Err(format!("the `time` of entry `{}` is in quotes", self.key)),
            (None, Some(Some(time @ 0.0..FAILED_TIME))) => {
                let samples = field("times").and_then(Json::as_array).into_iter().flatten();
                Outcome {
                    samples_ms: samples.filter_map(Json::as_f64).collect(),
                    ..Outcome::timed(vec![time])
                }
            }
            (None, Some(_)) => Outcome::failed(Status::Invalid, "it has no usable time"),
            (None, None) => return Err(format!("entry `{}` has no `time`", self.key)),
        };
        outcome.build_ms = field("compile_time").and_then(Json::as_f64);
        Ok(outcome)
    }
}

/// Filled in place, so that what was read before a cut is kept.
#[derive(Default)]
struct Contents {
    names: Vec<String>,
    values: HashMap<String, Vec<Json>>,
    entries: Vec<Entry>,
}

impl<'de> Visitor<'de> for &mut Contents {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "tune_params_keys" => self.names = map.next_value()?,
                "tune_params" => self.values = map.next_value()?,
                "cache" => map.next_value_seed(Entries(&mut self.entries))?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

struct Entries<'a>(&'a mut Vec<Entry>);

impl<'de> DeserializeSeed<'de> for Entries<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of entries")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, fields)) = map.next_entry()? {
            self.0.push(Entry { key, fields });
        }
        Ok(())
    }
}
