//! Compiles and runs a region of a C++ or Fortran file, one child process per configuration.

mod device;
mod driver;
mod folder;
mod verify;
mod workshop;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::driver::Run;
use self::verify::Tolerance;
use self::workshop::{Built, Workshop};
use crate::source::{Build, Data, Options, Source};
use crate::{Config, DEFAULT_REPEATS, Error, ErrorKind, Outcome, Result, Space, Status, Target};

/// The inputs do not follow the search's seed, so that searches can share a cache.
const INPUT_SEED: u64 = 0;
const REFERENCE_LIMIT: Duration = Duration::from_secs(30);
/// By default a configuration gets this long, plus `SLOWDOWN` times the reference for each call.
const BASE_LIMIT: Duration = Duration::from_secs(5);
const SLOWDOWN: u32 = 20;
/// How many configurations may fail to give a reference, and how many of those by hanging.
const REFERENCE_ATTEMPTS: usize = 16;
const REFERENCE_TIMEOUTS: usize = 3;

/// How a [`RegionTarget`] builds, runs and checks. Start from `RegionSettings::default()`.
#[derive(Debug, Clone, Default)]
pub struct RegionSettings {
    /// How the file is read and compiled. Its `parameters` are taken from the space.
    pub source: Options,
    /// The region to tune, which a file with only one need not name.
    pub region: Option<String>,
    /// The limit for all calls of one configuration. By default it is 5 s plus 20 times the
    /// reference's time for each call; the reference itself gets 30 s.
    pub timeout: Option<Duration>,
    /// The number of timed calls, which follow one that warms up; by default 7.
    pub repeats: Option<usize>,
    /// The number of builds at once; by default one for each core.
    pub jobs: Option<usize>,
    /// Values that replace those of the first configuration in the reference run.
    pub reference: Option<Config>,
    /// Accepts any answer, and makes no reference run.
    pub unchecked: bool,
    /// By default 2e-5 for `float` and 1e-10 for `double`, and more in a long reduction.
    pub relative_tolerance: Option<f64>,
    /// By default the relative tolerance times the median magnitude of the expected array.
    pub absolute_tolerance: Option<f64>,
}

/// A region of a C++ or Fortran file as a [`Target`].
///
/// Each configuration runs in a child process under a time limit. Each call gets the same fresh
/// inputs, and its answer is checked against a serial run of the first configuration.
///
/// ```no_run
/// use wakeline_tuner::{RegionSettings, RegionTarget, Space, Tuner};
///
/// let space = Space::builder().parameter("chunk", [32, 256, 4096]).build()?;
/// let mut target = RegionTarget::new("saxpy.cpp", &space, RegionSettings::default())?;
/// println!("{}", Tuner::new(&space).run(&mut target)?);
/// # Ok::<(), wakeline_tuner::Error>(())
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
    /// How many answers were checked, and how many of them were wrong.
    verdicts: (usize, usize),
}

type Changes = Vec<(usize, Vec<u8>)>;

struct Reference {
    inputs: PathBuf,
    expected: PathBuf,
    sizes: Vec<usize>,
    outputs: Vec<usize>,
    /// What each argument must hold after a call, if it is checked.
    answers: Vec<Option<Data>>,
    tolerance: Tolerance,
    limit: Duration,
}

impl RegionTarget {
    /// Reads the file and checks its region. Nothing is built yet.
    ///
    /// # Errors
    /// Those of [`Source::read`]. `Source` if the region is not found, `Unresolved` for an unknown
    /// size or type, `Space` if the reference names something that is not a parameter.
    pub fn new(
        path: impl AsRef<Path>,
        space: &Space,
        mut settings: RegionSettings,
    ) -> Result<Self> {
        let candidates = reference_candidates(space, settings.reference.as_ref())?;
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

        let unused = candidates[0].iter().filter(|(name, _)| !source.mentions(name));
        let mut notes: Vec<_> = unused
            .map(|(name, _)| {
                format!("{} never uses the parameter `{name}`", path.as_ref().display())
            })
            .collect();
        for (name, _) in candidates[0].iter().chain(settings.source.dimensions.iter()) {
            notes.extend(source.header_that_keeps(name).map(|header| {
                let header = header.display();
                format!("{header} keeps its own value of `{name}`; put `#ifndef {name}` around it")
            }));
        }
        let jobs = *settings.jobs.insert(settings.jobs.unwrap_or_else(device::cores).max(1));
        let workshop = Workshop::new(source, region, jobs)?;
        Ok(Self {
            workshop,
            settings,
            candidates,
            reference: None,
            built: HashMap::new(),
            notes,
            verdicts: (0, 0),
        })
    }

    fn calls(&self) -> usize {
        self.settings.repeats.unwrap_or(DEFAULT_REPEATS).max(1).saturating_add(1)
    }

    /// `first` is the serial build of the first candidate, unless answers go unchecked.
    fn make_reference(
        &mut self,
        mut arguments: Vec<Data>,
        first: Option<Built>,
    ) -> Result<Reference> {
        let folder = self.workshop.folder.path();
        let (inputs, expected) = (folder.join("inputs"), folder.join("expected"));
        driver::store(&inputs, &arguments)?;
        let sizes: Vec<_> = arguments.iter().map(|data| data.bytes().len()).collect();
        let (mut limit, mut outputs) = (REFERENCE_LIMIT, Vec::new());
        if let Some(first) = first {
            let (took, changed) = self.run_reference(first, &inputs, &sizes)?;
            for (index, bytes) in changed {
                arguments[index].overwrite(bytes);
                outputs.push(index);
            }
            let calls = u32::try_from(self.calls()).unwrap_or(u32::MAX);
            limit = BASE_LIMIT.saturating_add(took.saturating_mul(SLOWDOWN).saturating_mul(calls));
        }
        driver::store(&expected, &arguments)?;

        let Workshop { source, region, .. } = &self.workshop;
        let reduces = source
            .directives(region)
            .any(|directive| directive.has("reduction") || directive.has("atomic"));
        let tolerance = Tolerance {
            relative: self.settings.relative_tolerance,
            absolute: self.settings.absolute_tolerance,
            reordered_terms: arguments
                .iter()
                .map(Data::count)
                .max()
                .filter(|_| reduces)
                .unwrap_or(0),
        };
        let answers = region.arguments().iter().zip(arguments).map(|(argument, data)| {
            let is_checked = argument.ty().is_array() || source.is_result(region, argument.name());
            (is_checked && !self.settings.unchecked).then_some(data)
        });
        let limit = self.settings.timeout.unwrap_or(limit);
        Ok(Reference {
            inputs,
            expected,
            sizes,
            outputs,
            answers: answers.collect(),
            tolerance,
            limit,
        })
    }

    /// How long the first candidate that runs takes, and the arguments that it changes.
    fn run_reference(
        &mut self,
        first: Built,
        inputs: &Path,
        sizes: &[usize],
    ) -> Result<(Duration, Changes)> {
        let limit = self.settings.timeout.unwrap_or(REFERENCE_LIMIT);
        let (mut first, mut failures) = (Some(first), Vec::<Outcome>::new());
        for config in &self.candidates {
            let built = match first.take() {
                Some(built) => built,
                None => self.workshop.build(&[(config.clone(), Build::Serial)])?.remove(0),
            };
            let (start, mut changed) = (Instant::now(), Vec::new());
            let result = match &built.program {
                Ok(program) => {
                    Run { program, calls: 1, inputs, expected: inputs, sizes, outputs: &[], limit }
                        .times(|index, bytes| {
                            changed.push((index, bytes.to_vec()));
                            None
                        })?
                }
                Err(complaint) => Err(Outcome::failed(Status::CompileFailed, complaint)),
            };
            let Err(failure) = result else {
                if let Some(Outcome { status, .. }) = failures.first() {
                    self.notes.push(format!(
                        "the reference is `{config}`, since `{}` failed ({status})",
                        self.candidates[0]
                    ));
                }
                if changed.is_empty() {
                    self.notes.push(
                        "the reference run changes none of its arguments, so no result is checked"
                            .into(),
                    );
                }
                return Ok((start.elapsed(), changed));
            };
            failures.push(failure);
            if failures.iter().filter(|failure| failure.status == Status::TimedOut).count()
                == REFERENCE_TIMEOUTS
            {
                break;
            }
        }
        let Outcome { status, message, .. } = &failures[0];
        let advice = match status {
            Status::TimedOut => "\nRaise the timeout, or make the problem smaller.",
            Status::Crashed => {
                "\nInteger arrays hold random values below 1024; an `initialize` block can set others."
            }
            _ => "",
        };
        let (tried, first) = (failures.len(), &self.candidates[0]);
        let message = format!(
            "no reference run succeeded ({tried} tried). `{first}`: {status}:\n{message}{advice}"
        );
        Err(Error::new(ErrorKind::Reference, message))
    }
}

/// The first configuration, then others spread over the space in case that one is broken.
fn reference_candidates(space: &Space, chosen: Option<&Config>) -> Result<Vec<Config>> {
    let listed = space.listed();
    let first = space.config(listed[0]);
    if let Some(chosen) = chosen {
        if let Some((name, _)) = chosen.iter().find(|(name, _)| first.get(name).is_none()) {
            return Err(Error::new(
                ErrorKind::Space,
                format!("the reference sets `{name}`, which is not a parameter"),
            ));
        }
        return Ok(vec![
            first
                .iter()
                .map(|(name, value)| (name, chosen.get(name).unwrap_or(value).clone()))
                .collect(),
        ]);
    }
    let mut random = fastrand::Rng::with_seed(0);
    let (leading, rest) = listed.split_at(listed.len().min(2));
    let spread = random.choose_multiple(rest, REFERENCE_ATTEMPTS - 2);
    Ok(leading.iter().chain(spread).map(|&point| space.config(point)).collect())
}

impl Target for RegionTarget {
    fn prepare(&mut self, configs: &[Config]) -> Result<()> {
        let mut orders: Vec<_> =
            configs.iter().map(|config| (config.clone(), Build::Parallel)).collect();
        let arguments =
            self.reference.is_none().then(|| self.workshop.start(INPUT_SEED)).transpose()?;
        if arguments.is_some() && !self.settings.unchecked {
            orders.push((self.candidates[0].clone(), Build::Serial));
        }
        let mut built = self.workshop.build(&orders)?.into_iter();
        self.built = configs.iter().map(Config::to_string).zip(built.by_ref()).collect();
        if let Some(arguments) = arguments {
            self.reference = Some(self.make_reference(arguments, built.next())?);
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
        let Reference { inputs, expected, sizes, outputs, answers, tolerance, limit } = reference;
        let differs = |index: usize, bytes: &[u8]| {
            tolerance.difference(
                self.workshop.region.arguments()[index].name(),
                answers[index].as_ref()?,
                bytes,
            )
        };
        let outcome = match &built.program {
            Ok(program) => {
                let times = Run {
                    program,
                    calls: self.calls(),
                    inputs,
                    expected,
                    sizes,
                    outputs,
                    limit: *limit,
                }
                .times(differs)?;
                times.map_or_else(|failure| failure, |times| Outcome::timed(times[1..].to_vec()))
            }
            Err(complaint) => Outcome::failed(Status::CompileFailed, complaint),
        };
        self.verdicts.0 += usize::from(matches!(outcome.status, Status::Ok | Status::WrongAnswer));
        self.verdicts.1 += usize::from(outcome.status == Status::WrongAnswer);
        Ok(Outcome { build_ms: Some(built.build_ms), ..outcome })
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
        let method = (
            env!("CARGO_PKG_VERSION"),
            self.calls(),
            reference,
            unchecked,
            relative_tolerance,
            absolute_tolerance,
        );
        Ok(Some(format!(
            "{} {} {method:?} {}",
            source.fingerprint()?,
            region.name(),
            device::fingerprint()
        )))
    }

    /// A configuration that timed out gets another chance under a longer limit.
    fn trusts(&self, cached: &Outcome) -> bool {
        let limit = self.settings.timeout.unwrap_or(BASE_LIMIT);
        cached.limit_ms.is_none_or(|old| old >= limit.as_secs_f64() * 1e3)
    }

    fn notes(&self) -> Vec<String> {
        let (checked, wrong) = self.verdicts;
        let doubt = "most answers differ from the reference; check that the reference itself is right, and the tolerances";
        self.notes.iter().cloned().chain((2 * wrong > checked).then(|| doubt.into())).collect()
    }
}
