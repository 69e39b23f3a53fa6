//! What the host must do for a recording's launches once they have run. To *settle* them is to find
//! their faults, apply their effects on the validity of views, and hand out their results.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};

use smallvec::SmallVec;
use wakeline_core::{Error, ErrorKind, Label};

use super::arena::MappedWords;
use super::shader::CompiledShader;
use crate::faults::{Effect, Fault, InvalidRead, Role, Validity, apply_effects, invalidate};
use crate::gpu::abi::STAGE_SHIFT;
use crate::layout::Layout;

/// A reduction's result for the host, or its failure. It is set when its batch is retired.
pub type PendingAnswer = Arc<OnceLock<Result<Vec<u64>, Fault>>>;

#[derive(Default)]
pub struct CompletionLog {
    /// Each launch in order, with the end of its entries in `effects`.
    launches: Vec<(Label, usize)>,
    /// Each effect, with the position of its allocation in `validities`.
    effects: Vec<(usize, Layout, Role)>,
    /// Each allocation only once, since the thread that settles a batch would contend for the
    /// reference counts.
    validities: Vec<Arc<Validity>>,
    places: HashMap<usize, usize, foldhash::fast::FixedState>,
    watches: Vec<FaultWatch>,
    answers: Vec<(MappedWords, PendingAnswer)>,
    units: Vec<WorkUnit>,
    /// In a graph's log: how many of its runs have been queued and not yet settled.
    runs: AtomicUsize,
}

/// A dispatch that can fault.
struct FaultWatch {
    word: MappedWords,
    shader: &'static CompiledShader,
    /// The position in `launches` of the dispatch's first kernel.
    first_launch: usize,
}

/// Launches that succeed or fail together: a single launch, a fused pass, or a run of a graph.
struct WorkUnit {
    launcher: ThreadId,
    run: Option<GraphRun>,
    end: LogPosition,
}

/// One run of a graph.
struct GraphRun {
    /// A graph keeps its launches and fault words in a log of its own.
    graph: Arc<dyn AsRef<CompletionLog> + Send + Sync>,
    /// Where the device has moved the graph's fault words after this run, if it has.
    moved_faults: Option<MappedWords>,
}

/// The lengths of a log's lists at some moment.
#[derive(Clone, Copy, Default)]
struct LogPosition {
    launches: usize,
    watches: usize,
    answers: usize,
}

impl CompletionLog {
    /// Watches a fault word for the launches that are added next.
    ///
    /// # Safety
    /// The slot stays valid until the log is cleared or dropped.
    pub unsafe fn watch(&mut self, word: MappedWords, shader: &'static CompiledShader) {
        self.watches.push(FaultWatch { word, shader, first_launch: self.launches.len() });
    }

    /// Where shaders find each fault word that is watched, in order.
    pub fn fault_addresses(&self) -> Vec<u64> {
        self.watches.iter().map(|watch| watch.word.address).collect()
    }

    /// Adds a launch to the current unit of work. Call it after `watch` for the dispatches that run
    /// its kernel.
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

    /// Returns a handle that gets the slot's contents when the current unit of work is settled.
    ///
    /// # Safety
    /// As for `watch`.
    pub unsafe fn answer(&mut self, slot: MappedWords) -> PendingAnswer {
        let answer = PendingAnswer::default();
        self.answers.push((slot, Arc::clone(&answer)));
        answer
    }

    pub fn end_unit(&mut self) {
        self.push_unit(None);
    }

    /// Ends a unit of work that is one run of this graph. Either the run's last command has moved
    /// the graph's fault words to `moved_faults`, in the order of `fault_addresses`, or no other
    /// run may be queued until this one has been settled.
    ///
    /// # Safety
    /// As for `watch`.
    pub unsafe fn end_run(
        &mut self,
        graph: Arc<dyn AsRef<Self> + Send + Sync>,
        moved_faults: Option<MappedWords>,
    ) {
        (*graph).as_ref().runs.fetch_add(1, Ordering::Relaxed);
        self.push_unit(Some(GraphRun { graph, moved_faults }));
    }

    /// Whether this graph has fault words, and a run that has not been settled.
    pub fn are_fault_words_in_use(&self) -> bool {
        !self.watches.is_empty() && self.runs.load(Ordering::Acquire) > 0
    }

    fn push_unit(&mut self, run: Option<GraphRun>) {
        thread_local! {
            /// `thread::current` updates a reference count twice.
            static THREAD: ThreadId = thread::current().id();
        }
        self.units.push(WorkUnit { launcher: THREAD.with(|id| *id), run, end: self.end() });
    }

    fn end(&self) -> LogPosition {
        let Self { launches, watches, answers, .. } = self;
        LogPosition { launches: launches.len(), watches: watches.len(), answers: answers.len() }
    }

    /// Settles the work of a finished batch, and returns each thread's first failure. If that
    /// failure was only a read of invalid elements, it also returns the thread's first real fault.
    pub(super) fn settle(&self) -> Vec<(ThreadId, Fault)> {
        let mut failures = Vec::new();
        let mut known = SmallVec::<[(ThreadId, bool); 4]>::new();
        let (mut start, had_invalid) = (LogPosition::default(), self.has_invalid());
        for &WorkUnit { launcher, ref run, end } in &self.units {
            let (log, from, to) = match run.as_ref().map(|run| (*run.graph).as_ref()) {
                Some(graph) => (graph, LogPosition::default(), graph.end()),
                None => (self, start, end),
            };
            let mut watches = log.watches[from.watches..to.watches].iter();
            let fault = match run.as_ref().and_then(GraphRun::moved_faults) {
                Some(words) => watches.zip(words).find_map(|(it, word)| log.fault(it, word)),
                None => watches.find_map(|it| log.fault(it, it.word())),
            };
            let may_read_invalid = match run {
                Some(_) => log.has_invalid(),
                None => had_invalid || !failures.is_empty(),
            };
            let is_fault = fault.is_some();
            let is_first = || !known.contains(&(launcher, is_fault));
            // The failure as this unit reports it, and the fault that caused it.
            let failure = match fault {
                Some(error) if is_first() => Some(Fault::listed(error)).map(|it| (it.clone(), it)),
                Some(error) => Some(Fault::unlisted(error)).map(|it| (it.clone(), it)),
                None if !may_read_invalid => None,
                None => (log.apply(from.launches, to.launches).err())
                    .map(|(label, read)| (read.fault_of(label), read.cause)),
            };
            if let Some((failure, cause)) = &failure {
                invalidate(log.effects_of(from.launches, to.launches), cause);
                if is_first() {
                    known.push((launcher, is_fault));
                    failures.push((launcher, failure.clone()));
                }
            }
            for (slot, answer) in &self.answers[start.answers..end.answers] {
                // SAFETY: `answer` requires the slot to be valid while it is in the log.
                let words = unsafe { slot.words() }.iter().map(|it| it.load(Ordering::Relaxed));
                answer.get_or_init(|| {
                    failure.clone().map_or_else(|| Ok(words.collect()), |it| Err(it.0))
                });
            }
            if let Some(run) = run {
                if is_fault && run.moved_faults.is_none() {
                    log.watches.iter().for_each(|it| it.word().store(0, Ordering::Relaxed));
                }
                // This publishes the zeros to the thread that queues the next run.
                log.runs.fetch_sub(1, Ordering::Release);
            }
            start = end;
        }
        failures
    }

    fn fault(&self, watch: &FaultWatch, word: &AtomicU64) -> Option<Error> {
        let word = word.load(Ordering::Relaxed) as usize;
        let cause = &watch.shader.faults[(word % (1 << STAGE_SHIFT)).checked_sub(1)?];
        let (label, _) = &self.launches[watch.first_launch + (word >> STAGE_SHIFT)];
        Some(Error::new(ErrorKind::KernelFault, format_args!("kernel {label:?} failed: {cause}")))
    }

    fn apply(&self, first_launch: usize, end: usize) -> Result<(), (&Label, InvalidRead)> {
        (first_launch..end).try_for_each(|at| {
            apply_effects(self.effects_of(at, at + 1)).map_err(|it| (&self.launches[at].0, it))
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
        self.units.clear();
        *self.runs.get_mut() = 0;
    }
}

impl GraphRun {
    fn moved_faults(&self) -> Option<&[AtomicU64]> {
        // SAFETY: `CompletionLog::end_run` requires the slot to be valid while it is in the log.
        self.moved_faults.as_ref().map(|slot| unsafe { slot.words() })
    }
}

impl FaultWatch {
    fn word(&self) -> &AtomicU64 {
        // SAFETY: `CompletionLog::watch` requires the slot to be valid while it is in the log.
        unsafe { &self.word.words()[0] }
    }
}
