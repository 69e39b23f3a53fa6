//! Finds the reference, the answer that every configuration must match, and checks against it.
//!
//! The reference is the answer of the first configuration, built without parallel directives. If
//! that one fails, the next is no likelier to be right than any other. So several run and vote, and
//! the commonest answer wins: right answers agree with each other, and wrong ones seldom do.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::builder::{Build, RegionBuilder};
use super::driver::{self, Invocation};
use super::settings::RegionSettings;
use super::tolerance::Tolerance;
use crate::frontend::program::BuildMode;
use crate::limits::{MAX_REFERENCE_CANDIDATES, MAX_REFERENCE_TIMEOUTS, REFERENCE_TIMEOUT};
use crate::source::Data;
use crate::{Config, Error, ErrorKind, Outcome, Result, Space, Status};

/// The configurations to take the reference from: the one that the user chose, or else the first
/// two of the space and a random sample of the rest.
pub fn candidates(space: &Space, chosen: Option<&Config>) -> Result<Vec<Config>> {
    let listed = space.listed();
    let first = space.config(listed[0]);
    if let Some(chosen) = chosen {
        if let Some((name, _)) = chosen.iter().find(|(name, _)| first.get(name).is_none()) {
            let message = format!("the reference sets `{name}`, which is not a parameter");
            return Err(Error::new(ErrorKind::Space, message));
        }
        let values =
            first.iter().map(|(name, value)| (name, chosen.get(name).unwrap_or(value).clone()));
        return Ok(vec![values.collect()]);
    }
    let (leading, rest) = listed.split_at(listed.len().min(2));
    let spread = fastrand::Rng::with_seed(0).choose_multiple(rest, MAX_REFERENCE_CANDIDATES - 2);
    Ok(leading.iter().chain(spread).map(|&point| space.config(point)).collect())
}

pub struct Reference {
    /// The files that the driver reads: the arguments before a call, and after a right one.
    inputs: PathBuf,
    expected: PathBuf,
    /// For each argument, its name if it is compared.
    results: Vec<Option<String>>,
    tolerance: Tolerance,
    answer: Answer,
    limit: Duration,
    pub notes: Vec<String>,
    /// Whether a vote chose it.
    pub is_elected: bool,
}

#[derive(Clone, Default)]
struct Answer {
    /// What each argument holds after a call.
    arguments: Vec<Data>,
    /// The arguments that differ from their inputs.
    outputs: Vec<usize>,
    took: Duration,
}

impl Reference {
    /// Runs the reference. `first` is the first candidate, built without parallelism. With `None`,
    /// no answers are checked.
    pub fn new(
        builder: &mut RegionBuilder,
        settings: &RegionSettings,
        candidates: &[Config],
        arguments: Vec<Data>,
        first: Option<Build>,
    ) -> Result<Self> {
        let RegionBuilder { source, region, folder, .. } = &*builder;
        let reduces = source.directives(region).any(|it| it.has("reduction") || it.has("atomic"));
        let longest = arguments.iter().map(Data::count).max();
        let results = if first.is_some() { source.results(region) } else { Vec::new() };
        let names = region.arguments().iter().map(|argument| argument.name());
        let inputs = folder.path().join("inputs");
        driver::store(&inputs, &arguments)?;
        let mut reference = Self {
            expected: inputs.clone(),
            inputs,
            results: names.map(|name| results.contains(&name).then(|| name.into())).collect(),
            tolerance: Tolerance {
                relative: settings.relative_tolerance,
                absolute: settings.absolute_tolerance,
                reordered_terms: longest.filter(|_| reduces).unwrap_or(0),
            },
            answer: Answer { arguments, ..Answer::default() },
            limit: settings.timeout.unwrap_or(REFERENCE_TIMEOUT),
            notes: Vec::new(),
            is_elected: false,
        };
        let Some(first) = first else { return Ok(reference) };

        reference.answer = match reference.answer_of(&first)? {
            Ok(answer) => answer,
            Err(failure) => reference.elect(builder, settings, candidates, &failure)?,
        };
        let Answer { arguments, outputs, took } = &reference.answer;
        if outputs.iter().all(|&index| reference.results[index].is_none()) {
            let note = "the reference run changes none of its results, so no result is checked";
            reference.notes.push(note.into());
        }
        reference.limit = settings.limit(*took, settings.calls());
        reference.expected = builder.folder.path().join("expected");
        driver::store(&reference.expected, arguments)?;
        Ok(reference)
    }

    /// Times a configuration and checks each of its answers.
    pub fn measure(&self, built: &Build, calls: usize) -> Result<Outcome> {
        let times = self.run(built, calls, |at, bytes| self.difference(&self.answer, at, bytes))?;
        Ok(times.map_or_else(|failure| failure, |times| Outcome::timed(times[1..].to_vec())))
    }

    fn run(
        &self,
        built: &Build,
        calls: usize,
        differs: impl FnMut(usize, &[u8]) -> Option<String>,
    ) -> Result<Result<Vec<f64>, Outcome>> {
        let Self { inputs, expected, answer: Answer { arguments, outputs, .. }, limit, .. } = self;
        let sizes = &arguments.iter().map(|data| data.bytes().len()).collect::<Vec<_>>();
        match &built.program {
            Ok(program) => {
                Invocation { program, calls, inputs, expected, sizes, outputs, limit: *limit }
                    .times(differs)
            }
            Err(errors) => Ok(Err(Outcome::failed(Status::CompileFailed, errors))),
        }
    }

    fn difference(&self, answer: &Answer, index: usize, bytes: &[u8]) -> Option<String> {
        self.tolerance.difference(self.results[index].as_ref()?, &answer.arguments[index], bytes)
    }

    /// Calls a configuration once and returns its answer. `self.answer` must still hold the inputs.
    fn answer_of(&self, built: &Build) -> Result<Result<Answer, Outcome>> {
        let (mut answer, start) = (self.answer.clone(), Instant::now());
        let times = self.run(built, 1, |index, bytes| {
            answer.arguments[index].overwrite(bytes);
            answer.outputs.push(index);
            None
        })?;
        Ok(times.map(|_| Answer { took: start.elapsed(), ..answer }))
    }

    /// Chooses the answer by a vote of the other candidates, after the `failure` of the first.
    fn elect(
        &mut self,
        builder: &mut RegionBuilder,
        settings: &RegionSettings,
        candidates: &[Config],
        failure: &Outcome,
    ) -> Result<Answer> {
        let (first, others) = (&candidates[0], &candidates[1..]);
        let requests: Vec<_> = others.iter().map(|it| (it.clone(), BuildMode::Serial)).collect();
        let (mut tried, mut timeouts) = (1, usize::from(failure.status == Status::TimedOut));
        // Each distinct answer, with the first configuration that gave it and its votes.
        let mut tally = Vec::<(Answer, &Config, usize)>::new();
        for (config, built) in others.iter().zip(builder.build(&requests)?) {
            tried += 1;
            match self.answer_of(&built)? {
                Ok(answer) => {
                    self.limit = self.limit.min(settings.limit(answer.took, 1));
                    match tally.iter_mut().find(|(other, ..)| self.agree(other, &answer)) {
                        Some((.., votes)) => *votes += 1,
                        None => tally.push((answer, config, 1)),
                    }
                }
                Err(failure) => timeouts += usize::from(failure.status == Status::TimedOut),
            }
            if timeouts == MAX_REFERENCE_TIMEOUTS {
                break;
            }
        }

        let Outcome { status, message, .. } = failure;
        let voters: usize = tally.iter().map(|(.., votes)| votes).sum();
        tally.sort_by_key(|&(.., votes)| std::cmp::Reverse(votes));
        let problem = match &tally[..] {
            [] => format!(
                "no reference run succeeded ({tried} tried). `{first}`: {status}:\n{message}{}",
                advice(*status)
            ),
            [(_, one, votes), (_, other, as_many), ..] if votes == as_many => format!(
                "`{first}` failed ({status}), and the others are split between the answers of \
                 `{one}` and `{other}`; name a configuration that is right as the reference"
            ),
            [(_, only, 1)] => format!(
                "`{first}` failed ({status}), and nothing confirms the answer of `{only}`, the only \
                 other that ran; if it is right, name it as the reference"
            ),
            [(_, config, votes), ..] => {
                self.is_elected = true;
                self.notes.push(format!(
                    "the reference is `{config}`, since `{first}` failed ({status}); \
                     {votes} of the {voters} that ran in its place gave this answer"
                ));
                return Ok(tally.swap_remove(0).0);
            }
        };
        Err(Error::new(ErrorKind::Reference, problem))
    }

    fn agree(&self, one: &Answer, other: &Answer) -> bool {
        let mut arguments = other.arguments.iter().enumerate();
        arguments.all(|(index, data)| self.difference(one, index, data.bytes()).is_none())
    }
}

fn advice(status: Status) -> &'static str {
    match status {
        Status::TimedOut => "\nRaise the timeout, or make the problem smaller.",
        Status::Crashed => {
            "\nInteger arrays hold random values below 1024; an `initialize` block can set others."
        }
        _ => {
            "\nA variable of the function around the region must be an argument, or be declared in an \
             `initialize` block."
        }
    }
}
