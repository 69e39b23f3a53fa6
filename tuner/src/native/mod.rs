//! Compiles and runs a region of a C++ or Fortran file, one child process per configuration.

mod device;
mod driver;
mod folder;
mod reference;
mod settings;
mod verify;
mod workshop;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use self::reference::Reference;
pub use self::settings::RegionSettings;
use self::workshop::{Built, Workshop};
use crate::frontend::program::BuildMode;
use crate::source::Source;
use crate::{Config, Error, ErrorKind, Outcome, Result, Space, Target, files};

/// The inputs do not follow the search's seed, so that searches can share a cache.
const INPUT_SEED: u64 = 0;
/// The last release that changed how a region is measured. Results from before it are not reused.
const METHOD: &str = "0.1.0";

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
    workshop: Workshop,
    settings: RegionSettings,
    /// The configurations to take the reference from, in order of preference.
    candidates: Vec<Config>,
    /// Made when the first configuration that is not cached needs it.
    reference: Option<Reference>,
    built: HashMap<String, Built>,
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
        let region = settings
            .region
            .as_ref()
            .map_or_else(|| source.only_region(), |name| source.region(name))?
            .clone();
        region
            .arguments()
            .iter()
            .try_for_each(|argument| argument.element().and(argument.size()).map(drop))?;

        let notes = source.usage_notes();
        let jobs = *settings.jobs.insert(settings.jobs.unwrap_or_else(device::cores).max(1));
        let workshop = Workshop::new(source, region, jobs)?;
        Ok(Self { workshop, settings, candidates, reference: None, built: HashMap::new(), notes })
    }

    /// Stands for the candidates. Others might elect another reference.
    fn voters(&self) -> String {
        files::digest(self.candidates.iter().map(|it| format!("{it}\n")).collect::<String>())
    }
}

impl Target for RegionTarget {
    fn prepare(&mut self, configs: &[Config]) -> Result<()> {
        let mut orders: Vec<_> =
            configs.iter().map(|config| (config.clone(), BuildMode::Parallel)).collect();
        let arguments =
            self.reference.is_none().then(|| self.workshop.start(INPUT_SEED)).transpose()?;
        if arguments.is_some() && !self.settings.unchecked {
            orders.push((self.candidates[0].clone(), BuildMode::Serial));
        }
        let mut built = self.workshop.build(&orders)?.into_iter();
        self.built = configs.iter().map(Config::to_string).zip(built.by_ref()).collect();
        if let Some(arguments) = arguments {
            let Self { workshop, settings, candidates, .. } = self;
            let reference = Reference::new(workshop, settings, candidates, arguments, built.next());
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
            ..reference.judge(&built, self.settings.calls())?
        })
    }

    fn width(&self) -> usize {
        self.settings.jobs.unwrap_or(1)
    }

    fn fingerprint(&self) -> Result<Option<String>> {
        let Workshop { source, region, .. } = &self.workshop;
        let RegionSettings { unchecked, relative_tolerance, absolute_tolerance, .. } =
            self.settings;
        let mut reference: Vec<_> = self.candidates[0].iter().collect();
        reference.sort_by_key(|&(name, _)| name);
        let calls = self.settings.calls();
        let method = (METHOD, calls, reference, unchecked, relative_tolerance, absolute_tolerance);
        let (text, name, device) = (source.fingerprint()?, region.name(), device::fingerprint());
        let scalars = if unchecked { Vec::new() } else { source.assigned_results(region) };
        Ok(Some(format!("{text} {name} {method:?} {device}{}", scalars.join(" "))))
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
