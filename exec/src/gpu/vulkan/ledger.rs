//! What the host must do for a recording's launches once they have run: find their faults, apply
//! their effects on the validity of views, and hand out their results.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};

use smallvec::SmallVec;
use wakeline_core::{Error, ErrorKind, Label};

use super::{Compiled, Slot};
use crate::common::validity::{self, Effect, InvalidRead, Role, Validity};
use crate::common::{Fault, Layout};

/// A fault word holds the code below this bit, and above it the position of the fused kernel.
pub const STAGE_SHIFT: u32 = 20;

/// Words that a launch hands to the host when it has finished, unless it has failed.
pub type Answer = Arc<OnceLock<Result<Vec<u64>, Fault>>>;

#[derive(Default)]
pub struct Ledger {
    /// Each launch in order, with the end of its stretch of `effects`.
    launches: Vec<(Label, usize)>,
    /// Each with the place of its allocation in `validities`.
    effects: Vec<(usize, Layout, Role)>,
    /// Each once, since the thread that settles a batch would contend for their reference counts.
    validities: Vec<Arc<Validity>>,
    places: HashMap<usize, usize, foldhash::fast::FixedState>,
    watches: Vec<Watch>,
    answers: Vec<(Slot, Answer)>,
    jobs: Vec<Job>,
    /// For a graph's ledger: how many of its runs have been queued and not yet settled.
    runs: AtomicUsize,
}

/// A dispatch that can fault.
struct Watch {
    word: Slot,
    shader: &'static Compiled,
    /// The places in `launches` of its first kernel.
    first_launch: usize,
}

/// Launches that succeed or fail together: one, a fused pass, or a run of a graph.
struct Job {
    launcher: ThreadId,
    run: Option<Run>,
    end: Place,
}

/// One run of a graph.
struct Run {
    /// A graph keeps its launches and watches in a ledger of its own.
    graph: Arc<dyn AsRef<Ledger> + Send + Sync>,
    /// Where the device has moved the graph's fault words after this run, if it has.
    moved_faults: Option<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    launches: usize,
    watches: usize,
    answers: usize,
}

impl Ledger {
    /// Watches a fault word for the launches that are added next.
    ///
    /// # Safety
    /// The slot stays valid until the ledger is cleared or dropped.
    pub unsafe fn watch(&mut self, word: Slot, shader: &'static Compiled) {
        self.watches.push(Watch { word, shader, first_launch: self.launches.len() });
    }

    /// Where shaders find each fault word that is watched, in order.
    pub fn fault_addresses(&self) -> Vec<u64> {
        self.watches.iter().map(|watch| watch.word.address).collect()
    }

    /// Adds a launch to the present job, after the dispatches that run its kernel.
    pub fn add_launch<'a>(&mut self, label: &Label, effects: impl Iterator<Item = Effect<'a>>) {
        effects.for_each(|Effect { validity, elements, role }| {
            let place = *self.places.entry(Arc::as_ptr(validity).addr()).or_insert_with(|| {
                self.validities.push(Arc::clone(validity));
                self.validities.len() - 1
            });
            self.effects.push((place, elements, role));
        });
        self.launches.push((label.clone(), self.effects.len()));
    }

    /// Copies out a slot when the present job has finished.
    ///
    /// # Safety
    /// As for `watch`.
    pub unsafe fn answer(&mut self, slot: Slot) -> Answer {
        let answer = Answer::default();
        self.answers.push((slot, Arc::clone(&answer)));
        answer
    }

    pub fn end_job(&mut self) {
        self.push_job(None);
    }

    /// Ends a job that is one run of this graph. Either its last command has moved the graph's fault
    /// words to `moved_faults`, in the order of `fault_addresses`, or no other run may be queued
    /// until this one has been settled.
    ///
    /// # Safety
    /// As for `watch`.
    pub unsafe fn end_run(
        &mut self,
        graph: Arc<dyn AsRef<Self> + Send + Sync>,
        moved_faults: Option<Slot>,
    ) {
        (*graph).as_ref().runs.fetch_add(1, Ordering::Relaxed);
        self.push_job(Some(Run { graph, moved_faults }));
    }

    /// Whether this graph has fault words, and a run that has not been settled.
    pub fn are_fault_words_in_use(&self) -> bool {
        !self.watches.is_empty() && self.runs.load(Ordering::Acquire) > 0
    }

    fn push_job(&mut self, run: Option<Run>) {
        thread_local! {
            /// `thread::current` updates a reference count twice.
            static THREAD: ThreadId = thread::current().id();
        }
        self.jobs.push(Job { launcher: THREAD.with(|id| *id), run, end: self.end() });
    }

    fn end(&self) -> Place {
        let Self { launches, watches, answers, .. } = self;
        Place { launches: launches.len(), watches: watches.len(), answers: answers.len() }
    }

    /// Settles the jobs of a finished batch. Gives each thread's first failure, and also its first
    /// fault if that failure only follows from an earlier one.
    pub(super) fn settle(&self) -> Vec<(ThreadId, Fault)> {
        let mut failures = Vec::new();
        let mut known = SmallVec::<[(ThreadId, bool); 4]>::new();
        let (mut start, had_invalid) = (Place::default(), self.has_invalid());
        for &Job { launcher, ref run, end } in &self.jobs {
            let (ledger, from, to) = match run.as_ref().map(|run| (*run.graph).as_ref()) {
                Some(graph) => (graph, Place::default(), graph.end()),
                None => (self, start, end),
            };
            let mut watches = ledger.watches[from.watches..to.watches].iter();
            let fault = match run.as_ref().and_then(Run::moved_faults) {
                Some(words) => watches.zip(words).find_map(|(it, word)| ledger.fault(it, word)),
                None => watches.find_map(|it| ledger.fault(it, it.word())),
            };
            let may_read_invalid = match run {
                Some(_) => ledger.has_invalid(),
                None => had_invalid || !failures.is_empty(),
            };
            let is_fault = fault.is_some();
            let is_first = || !known.contains(&(launcher, is_fault));
            // The failure as the job reports it, and the fault that it goes back to.
            let failure = match fault {
                Some(error) if is_first() => Some(Fault::listed(error)).map(|it| (it.clone(), it)),
                Some(error) => Some(Fault::unlisted(error)).map(|it| (it.clone(), it)),
                None if !may_read_invalid => None,
                None => (ledger.apply(from.launches, to.launches).err())
                    .map(|(label, read)| (read.fault_of(label), read.cause)),
            };
            if let Some((failure, cause)) = &failure {
                validity::invalidate(ledger.effects_of(from.launches, to.launches), cause);
                if is_first() {
                    known.push((launcher, is_fault));
                    failures.push((launcher, failure.clone()));
                }
            }
            for (slot, answer) in &self.answers[start.answers..end.answers] {
                // SAFETY: `answer` requires the slot to be valid while it is in the ledger.
                let words = unsafe { slot.words() }.iter().map(|it| it.load(Ordering::Relaxed));
                answer.get_or_init(|| {
                    failure.clone().map_or_else(|| Ok(words.collect()), |it| Err(it.0))
                });
            }
            if let Some(run) = run {
                if is_fault && run.moved_faults.is_none() {
                    ledger.watches.iter().for_each(|it| it.word().store(0, Ordering::Relaxed));
                }
                // This publishes the zeros to the thread that queues the next run.
                ledger.runs.fetch_sub(1, Ordering::Release);
            }
            start = end;
        }
        failures
    }

    fn fault(&self, watch: &Watch, word: &AtomicU64) -> Option<Error> {
        let word = word.load(Ordering::Relaxed) as usize;
        let cause = &watch.shader.faults[(word % (1 << STAGE_SHIFT)).checked_sub(1)?];
        let (label, _) = &self.launches[watch.first_launch + (word >> STAGE_SHIFT)];
        Some(Error::new(ErrorKind::KernelFault, format_args!("kernel {label:?} failed: {cause}")))
    }

    fn apply(&self, first_launch: usize, end: usize) -> Result<(), (&Label, InvalidRead)> {
        (first_launch..end).try_for_each(|at| {
            validity::apply(self.effects_of(at, at + 1)).map_err(|it| (&self.launches[at].0, it))
        })
    }

    fn effects_of(&self, first_launch: usize, end: usize) -> impl Iterator<Item = Effect<'_>> {
        let before = |launch: usize| launch.checked_sub(1).map_or(0, |it| self.launches[it].1);
        self.effects[before(first_launch)..before(end)].iter().map(|&(place, elements, role)| {
            Effect { validity: &self.validities[place], elements, role }
        })
    }

    fn has_invalid(&self) -> bool {
        self.validities.iter().any(|it| it.has_invalid())
    }

    pub(super) fn clear(&mut self) {
        self.launches.clear();
        self.effects.clear();
        self.validities.clear();
        self.places.clear();
        self.watches.clear();
        self.answers.clear();
        self.jobs.clear();
        *self.runs.get_mut() = 0;
    }
}

impl Run {
    fn moved_faults(&self) -> Option<&[AtomicU64]> {
        // SAFETY: `Ledger::end_run` requires the slot to be valid while it is in the ledger.
        self.moved_faults.as_ref().map(|slot| unsafe { slot.words() })
    }
}

impl Watch {
    fn word(&self) -> &AtomicU64 {
        // SAFETY: `Ledger::watch` requires the slot to be valid while it is in the ledger.
        unsafe { &self.word.words()[0] }
    }
}
