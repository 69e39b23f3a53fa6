//! Searches the recorded results of a Kernel Tuner cache file.

use std::collections::HashMap;
use std::path::Path;

use crate::store::kernel_tuner::{self, Entry, value};
use crate::{Config, Error, ErrorKind, Outcome, Result, Space, SpaceBuilder, Target, Value};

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

/// The values that one parameter takes in the cache.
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
        let malformed = |cause: String| kernel_tuner::malformed(path, cause);
        let mut contents = kernel_tuner::read(path)?;
        let mut replay = Self { interrupted: contents.is_cut_short, ..Self::default() };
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

    /// The index of each value of an entry. Old caches have the values only in the key.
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
        let add = |space: SpaceBuilder, domain: &Domain| {
            space.parameter(&domain.name, domain.values.clone())
        };
        self.domains.iter().fold(restrictions, add).build_from(self.outcomes.keys())
    }
}

impl Target for Replay {
    fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
        let index =
            |domain: &Domain| domain.indices.get(&config.get(&domain.name)?.to_string()).copied();
        let row: Option<Vec<_>> = self.domains.iter().map(index).collect();
        let outcome = row.and_then(|row| self.outcomes.get(&row).cloned());
        outcome.ok_or_else(|| Error::new(ErrorKind::Space, format!("the cache has no `{config}`")))
    }

    fn notes(&self) -> Vec<String> {
        let note = format!("the cache was cut short after {} whole entries", self.outcomes.len());
        self.interrupted.then_some(note).into_iter().collect()
    }
}
