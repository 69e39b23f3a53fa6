//! Reads a cache file of Kernel Tuner: JSON as Python writes it, perhaps in gzip or cut short.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value as Json;

use crate::limits::MAX_REPLAY_BYTES;
use crate::{Error, Outcome, Result, Status, Value, files, tokens};

/// The time that the oldest caches give a configuration that failed.
const FAILED_TIME: f64 = 1e20;

pub fn read(path: &Path) -> Result<Contents> {
    let bytes = read_bytes(path).map_err(Error::io("read", path))?;
    let text = String::from_utf8_lossy(&bytes);
    let text = without_python_constants(text.trim_start_matches(files::BYTE_ORDER_MARK));
    let mut contents = Contents::default();
    match serde_json::Deserializer::from_str(&text).deserialize_map(&mut contents) {
        Ok(()) => {}
        Err(cause) if cause.is_eof() => contents.is_cut_short = true,
        Err(cause) => return Err(malformed(path, cause)),
    }
    if contents.names.is_empty() || contents.entries.is_empty() {
        return Err(malformed(
            path,
            "it needs `tune_params_keys` and at least one entry in `cache`",
        ));
    }
    Ok(contents)
}

pub fn malformed(path: &Path, cause: impl fmt::Display) -> Error {
    files::malformed(path, "a Kernel Tuner cache", cause)
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = BufReader::new(File::open(path)?);
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let reader: Box<dyn Read> =
        if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    match reader.take(MAX_REPLAY_BYTES).read_to_end(&mut bytes) {
        Ok(length) if length as u64 == MAX_REPLAY_BYTES => {
            Err(io::Error::other(format!("it holds more than {} GiB", MAX_REPLAY_BYTES >> 30)))
        }
        Err(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => Err(cause),
        _ => Ok(bytes),
    }
}

/// Replaces `NaN` and `Infinity`, which Python writes but JSON does not allow, by `null`.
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

pub fn value(json: &Json) -> Value {
    match json {
        Json::Null => "None".into(),
        _ => serde::Deserialize::deserialize(json).unwrap_or_else(|_| json.to_string().into()),
    }
}

/// The result of one configuration. Its key is its values, joined by commas.
pub struct Entry {
    pub key: String,
    pub fields: serde_json::Map<String, Json>,
}

impl Entry {
    pub fn outcome(&self) -> Result<Outcome, String> {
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
                let samples_ms = samples.filter_map(Json::as_f64).collect();
                Outcome { samples_ms, ..Outcome::timed(vec![time]) }
            }
            (None, Some(_)) => Outcome::failed(Status::Invalid, "it has no usable time"),
            (None, None) => return Err(format!("entry `{}` has no `time`", self.key)),
        };
        outcome.build_ms = field("compile_time").and_then(Json::as_f64);
        Ok(outcome)
    }
}

/// What a cache holds. The parser fills it in place, so the entries before a cut are kept.
#[derive(Default)]
pub struct Contents {
    /// The names of the parameters, in order.
    pub names: Vec<String>,
    pub values: HashMap<String, Vec<Json>>,
    pub entries: Vec<Entry>,
    pub is_cut_short: bool,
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
