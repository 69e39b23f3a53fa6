//! The [`Target`] that builds, runs and checks the configurations of a region.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use super::builder::{Build, RegionBuilder};
use super::machine;
use super::reference::{self, Reference};
use super::settings::RegionSettings;
use crate::frontend::program::BuildMode;
use crate::limits::INPUT_SEED;
use crate::source::Source;
use crate::{Config, Error, ErrorKind, Outcome, Result, Space, Target, files};

/// The last release that changed how a region is measured. Results from before it are not reused.
const METHOD_VERSION: &str = "0.1.0";

/// A region of a C++ or Fortran file as a [`Target`].
///
/// Each configuration runs in a child process under a time limit. Each call gets the same fresh
/// inputs, and its answer is checked against a serial run of the first configuration.
///
/// ```
/// use wakeline_tuner::{RegionSettings, RegionTarget, Space, Status, Tuner};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("scale.cpp");
/// std::fs::write(&path, "
///     #pragma tuner start scale a(float*:100)
///     for (int i = 0; i + tile <= 100; i += tile)
///         for (int j = i; j < i + tile; j++) a[j] *= 2;
///     #pragma tuner stop
/// ")?;
/// let space = Space::builder().parameter("tile", [4, 8]).build()?;
/// let mut target = RegionTarget::new(path, &space, RegionSettings::default())?;
/// let report = Tuner::new(&space).run(&mut target)?;
/// assert_eq!(report.trials()[1].outcome.status, Status::WrongAnswer); // 8 does not divide 100
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RegionTarget {
    builder: RegionBuilder,
    settings: RegionSettings,
    /// The configurations to take the reference from, in order of preference.
    candidates: Vec<Config>,
    /// It is made only when a configuration has to run, so a fully cached search builds nothing.
    reference: Option<Reference>,
    /// The prepared configurations, by their text.
    built: HashMap<String, Build>,
    notes: Vec<String>,
}

impl RegionTarget {
    /// Reads the file and checks its region. Nothing is built yet.
    ///
    /// # Errors
    /// Those of [`Source::read`]. `Source` if the region is not found, `Unresolved` for an unknown
    /// size or type, `Space` if the reference names something that is not a parameter. `Io` on a
    /// system that is not Unix.
    pub fn new(
        path: impl AsRef<Path>,
        space: &Space,
        mut settings: RegionSettings,
    ) -> Result<Self> {
        if !cfg!(unix) {
            let message = "tuning a source region needs a Unix system; on Windows, use WSL";
            return Err(Error::new(ErrorKind::Io, message));
        }
        let candidates = reference::candidates(space, settings.reference.as_ref())?;
        settings.source.parameters = candidates[0].clone();
        let source = Source::read(&path, &settings.source)?;
        let region = match &settings.region {
            Some(name) => source.region(name)?.clone(),
            None => source.only_region()?.clone(),
        };
        for argument in region.arguments() {
            argument.element().and(argument.size())?;
        }

        let notes = source.usage_notes();
        let jobs = *settings.jobs.insert(settings.jobs.unwrap_or_else(machine::cores).max(1));
        let builder = RegionBuilder::new(source, region, jobs)?;
        Ok(Self { builder, settings, candidates, reference: None, built: HashMap::new(), notes })
    }

    /// A digest of the candidates. A vote among other candidates might choose another reference.
    fn voters(&self) -> String {
        files::digest(self.candidates.iter().map(|it| format!("{it}\n")).collect::<String>())
    }
}

impl Target for RegionTarget {
    fn prepare(&mut self, configs: &[Config]) -> Result<()> {
        let mut requests: Vec<_> =
            configs.iter().map(|config| (config.clone(), BuildMode::Parallel)).collect();
        let arguments =
            self.reference.is_none().then(|| self.builder.make_inputs(INPUT_SEED)).transpose()?;
        // The first batch also builds the reference.
        if arguments.is_some() && !self.settings.unchecked {
            requests.push((self.candidates[0].clone(), BuildMode::Serial));
        }
        let mut built = self.builder.build(&requests)?.into_iter();
        self.built = configs.iter().map(Config::to_string).zip(built.by_ref()).collect();
        if let Some(arguments) = arguments {
            let Self { builder, settings, candidates, .. } = self;
            let reference = Reference::new(builder, settings, candidates, arguments, built.next());
            self.reference = Some(reference?);
        }
        Ok(())
    }

    fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
        let (Some(built), Some(reference)) =
            (self.built.remove(&config.to_string()), &self.reference)
        else {
            self.prepare(std::slice::from_ref(config))?;
            return self.evaluate(config);
        };
        Ok(Outcome {
            build_ms: Some(built.build_ms),
            notes: reference.notes.clone(),
            voters: reference.is_elected.then(|| self.voters()),
            ..reference.measure(&built, self.settings.calls())?
        })
    }

    fn width(&self) -> usize {
        self.settings.jobs.unwrap_or(1)
    }

    fn fingerprint(&self) -> Result<Option<String>> {
        let RegionBuilder { source, region, .. } = &self.builder;
        let RegionSettings { unchecked, relative_tolerance, absolute_tolerance, .. } =
            self.settings;
        let mut reference: Vec<_> = self.candidates[0].iter().collect();
        reference.sort_by_key(|&(name, _)| name);
        let calls = self.settings.calls();
        let method =
            (METHOD_VERSION, calls, reference, unchecked, relative_tolerance, absolute_tolerance);
        // Existing caches depend on every character of this text.
        let (text, name, machine) = (source.fingerprint()?, region.name(), machine::fingerprint());
        let scalars = if unchecked { Vec::new() } else { source.assigned_results(region) };
        Ok(Some(format!("{text} {name} {method:?} {machine}{}", scalars.join(" "))))
    }

    /// A configuration that timed out gets another chance under a longer limit.
    fn trusts(&self, cached: &Outcome) -> bool {
        let limit = self.settings.limit(Duration::ZERO, 0);
        cached.limit_ms.is_none_or(|old| old >= limit.as_secs_f64() * 1e3)
            && cached.voters.as_ref().is_none_or(|voters| *voters == self.voters())
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
