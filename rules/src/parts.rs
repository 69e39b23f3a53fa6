//! Works out the parts of the input that each rule is about.

use std::sync::{Arc, OnceLock};

use wakeline_core::Label;
use wakeline_core::internal::clipped;
use wakeline_trace::Trace;
use wakeline_trace::matchers::{Matcher, satisfies};

use crate::datum::Datum;
use crate::input::{Events, Input};
use crate::log::Order;
use crate::mistake::{Place, leak};
use crate::rule::{Choice, Derivation, Subject};
use crate::stop::{Stop, guarded};
use crate::traces::{OwnTypes, StepType, check_saved, only};

#[derive(Clone)]
pub struct Part {
    /// Which part this is, outermost loop first.
    pub names: Vec<String>,
    pub events: PartEvents,
}

#[derive(Clone)]
pub enum PartEvents {
    Trace(Trace),
    Log(Order),
}

/// The parts of each subject. Rules in one loop share them.
pub struct Parts<'a> {
    pub input: &'a Input,
    pub types: Option<OwnTypes<'a>>,
    pub known: Vec<OnceLock<Result<Arc<[Part]>, Stop>>>,
}

impl Parts<'_> {
    pub fn of(&self, subject: &Subject) -> Result<Arc<[Part]>, Stop> {
        self.known[subject.number].get_or_init(|| self.derive(subject).map(Arc::from)).clone()
    }

    fn derive(&self, subject: &Subject) -> Result<Vec<Part>, Stop> {
        let Some((from, at, derivation)) = &subject.origin else {
            let events = match &self.input.events {
                Events::Trace(trace) => PartEvents::Trace(trace.clone()),
                Events::Log(log) => PartEvents::Log(log.all_files()),
            };
            let whole = Part { names: Vec::new(), events };
            return self.input.clock_skew.map_or(Ok(vec![whole.clone()]), |bound| {
                self.derive_from(&whole, Place::default(), &Derivation::ClockSkew(bound))
            });
        };
        let mut parts = Vec::new();
        for part in &*self.of(from)? {
            parts.extend(
                guarded(|| self.derive_from(part, *at, derivation))
                    .map_err(|stop| stop.in_part(&part.names))?,
            );
        }
        Ok(parts)
    }

    fn derive_from(
        &self,
        part: &Part,
        at: Place,
        derivation: &Derivation,
    ) -> Result<Vec<Part>, Stop> {
        let same = |events| Ok(vec![Part { names: part.names.clone(), events }]);
        let (list, choice): (Vec<_>, _) = match (&part.events, &self.input.events, derivation) {
            (PartEvents::Trace(trace), _, Derivation::AssumeComplete) => {
                return same(PartEvents::Trace(trace.assume_complete()));
            }
            (PartEvents::Trace(trace), _, Derivation::ClockSkew(bound)) => {
                return same(PartEvents::Trace(trace.with_clock_skew(*bound)));
            }
            (PartEvents::Trace(trace), _, Derivation::Only(name)) => {
                let own = StepType::of(&[name]);
                self.types.iter().try_for_each(|types| types.check_name(own, at))?;
                check_saved(trace, own, name).map_err(|problem| at.mistake(problem))?;
                return same(PartEvents::Trace(only(trace, name)));
            }
            (PartEvents::Trace(trace), _, &Derivation::Slice(start, end)) => {
                use std::ops::Bound::{Excluded, Included, Unbounded};
                return same(PartEvents::Trace(
                    trace.slice((
                        start.map_or(Unbounded, Included),
                        end.map_or(Unbounded, Excluded),
                    )),
                ));
            }
            (PartEvents::Trace(trace), _, Derivation::Regions(test, choice)) => {
                let words = leak(test.description());
                let regions = trace.regions(satisfies(words, |name: &Label| {
                    test.matches(&Datum::Text(name.clone()))
                }));
                return regions_by_process(part, regions, words, *choice);
            }
            (PartEvents::Trace(trace), _, Derivation::Processes(choice)) => (
                trace
                    .processes()
                    .into_iter()
                    .map(|own| (process_name(&own), PartEvents::Trace(own)))
                    .collect(),
                choice,
            ),
            (PartEvents::Log(order), Events::Log(log), Derivation::Processes(choice))
                if order.is_merged() =>
            {
                (
                    log.each_file()
                        .into_iter()
                        .map(|(own, name)| (name.into(), PartEvents::Log(own)))
                        .collect(),
                    choice,
                )
            }
            (PartEvents::Log(order), _, Derivation::Processes(choice)) => {
                (vec![(String::new(), PartEvents::Log(order.clone()))], choice)
            }
            (PartEvents::Log(order), _, Derivation::ClockSkew(bound)) => {
                return same(PartEvents::Log(order.with_clock_skew(*bound)));
            }
            (PartEvents::Log(order), _, Derivation::AssumeComplete) => {
                return same(PartEvents::Log(order.clone()));
            }
            (PartEvents::Log(_), ..) => {
                return Err(at.mistake("the input is a JSON log, whose only parts are its files: `trace.processes()`").into());
            }
        };
        chosen(part, list, *choice, "processes")
    }
}

fn process_name(trace: &Trace) -> String {
    trace.process().map_or_else(String::new, |process| match process.rank {
        Some(rank) => format!("rank {rank}"),
        None => clipped(&format_args!("{:?}, process {}", process.name, process.id)),
    })
}

/// Numbers the regions of each process by themselves.
fn regions_by_process(
    outer: &Part,
    regions: Vec<Trace>,
    name: &str,
    choice: Choice,
) -> Result<Vec<Part>, Stop> {
    let is_merged = matches!(&outer.events, PartEvents::Trace(trace) if trace.process().is_none());
    let mut list = Vec::new();
    for own in regions.chunk_by(|one, other| one.process() == other.process()) {
        let process = Some(process_name(&own[0])).filter(|it| is_merged && !it.is_empty());
        let prefix = process.map_or_else(String::new, |process| format!("{process}, "));
        let named = |(index, region): (usize, &Trace)| {
            (
                format!("{prefix}region {name} {} of {}", index + 1, own.len()),
                PartEvents::Trace(region.clone()),
            )
        };
        list.extend(own.iter().enumerate().map(named));
    }
    chosen(outer, list, choice, "regions")
}

fn chosen(
    outer: &Part,
    list: Vec<(String, PartEvents)>,
    choice: Choice,
    noun: &str,
) -> Result<Vec<Part>, Stop> {
    let count = list.len();
    let part = |(name, events): (String, _)| Part {
        names: outer.names.iter().cloned().chain((!name.is_empty()).then_some(name)).collect(),
        events,
    };
    let parts = Vec::from_iter(list.into_iter().skip(choice.skip).take(choice.take).map(part));
    if parts.is_empty() {
        return Err(Stop::Failure(format!(
            "none of the {count} {noun} is chosen, so nothing was checked"
        )));
    }
    Ok(parts)
}
