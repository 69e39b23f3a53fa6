//! Makes events fail: a `fallible` point returns an error, or any emit panics.

use std::any::Any;
use std::fmt::{self, Debug};
use std::panic::Location;
use std::sync::{Arc, Mutex};
use std::thread;

use wakeline_core::events::InjectedFault;
use wakeline_core::internal::{Controller, Emission, ErrorType, Fault, Steering, clipped, lock};
use wakeline_core::{Filter, IntoFilter};

use super::panics::INJECTED_PANIC;
use super::scope_advice;
use crate::pattern::plural;

/// Makes each [`fallible`](wakeline_core::fallible) point whose event `filter` accepts return what `error`
/// gives. An `InjectedFault` event follows each such event.
///
/// The allocations, copies, launches and graph submissions of the spaces are such points, with
/// [`Error`](wakeline_core::Error) as their type of error. It steers the threads in this thread's scope, or
/// all threads in a `#[wakeline::test]`.
///
/// ```
/// use wakeline::{Error, ErrorKind, prelude::*};
///
/// let exec = Cpu::new();
/// let _third = inject(step!(AllocateData), || Error::new(ErrorKind::OutOfMemory, "no room")).after(2).times(1);
/// let allocated = ["a", "b", "c", "d"].map(|label| exec.view::<f64>(label, 8).is_ok());
/// assert_eq!(allocated, [true, true, false, true]);
/// ```
#[track_caller]
pub fn inject<M, E: Debug + Send + 'static>(
    filter: impl IntoFilter<M>,
    error: impl Fn() -> E + Send + Sync + 'static,
) -> Injection {
    let make = move || {
        let error = error();
        Fault {
            text: clipped(&format_args!("{error:?}")),
            error: Some(Box::new(error) as Box<dyn Any + Send>),
        }
    };
    Injection::start(filter.into_filter(), Some((ErrorType::of::<E>(), Box::new(make))))
}

/// Makes each emit whose event `filter` accepts panic, after recordings have the event. It works at any
/// event, those of `tracing` included, but not on a thread that is panicking already.
///
/// ```
/// use wakeline::prelude::*;
///
/// let _crash = inject_panic(named("halfway"));
/// assert!(std::panic::catch_unwind(|| marker("halfway")).is_err());
/// ```
#[track_caller]
pub fn inject_panic<M>(filter: impl IntoFilter<M>) -> Injection {
    Injection::start(filter.into_filter(), None)
}

/// An [`inject`] or an [`inject_panic`]. Dropping it ends the injection.
///
/// # Panics
///
/// When it is dropped, if it has never fired, or has met a `fallible` point with another type of error.
#[must_use = "the injection ends when this is dropped"]
pub struct Injection {
    injector: Arc<Injector>,
    steering: Steering,
}

type MakeFault = Box<dyn Fn() -> Fault + Send + Sync>;

struct Injector {
    /// `None` for a panic.
    error: Option<(ErrorType, MakeFault)>,
    wanted: String,
    made_at: &'static Location<'static>,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    after: u64,
    times: Option<u64>,
    chance: Option<(f64, fastrand::Rng)>,
    seen: u64,
    matched: u64,
    /// The matching events that came from a plain `emit`.
    infallible: u64,
    fired: u64,
    wrong_type: Option<String>,
}

impl Injection {
    #[track_caller]
    fn start(filter: Filter, error: Option<(ErrorType, MakeFault)>) -> Self {
        let (wanted, made_at) = (filter.to_string(), Location::caller());
        let injector = Arc::new(Injector { error, wanted, made_at, counts: Mutex::default() });
        Self {
            steering: Steering::start(Arc::<Injector>::downgrade(&injector), Some(filter)),
            injector,
        }
    }

    /// Lets the first `count` matching events pass.
    #[track_caller]
    pub fn after(self, count: usize) -> Self {
        self.set("after", |counts| counts.after = count as u64)
    }

    /// Fires this many times at most. Without it, there is no limit.
    ///
    /// # Panics
    ///
    /// If `count` is 0.
    #[track_caller]
    pub fn times(self, count: usize) -> Self {
        assert!(count > 0, "an injection with `times(0)` could never fire");
        self.set("times", |counts| counts.times = Some(count as u64))
    }

    /// Fires at each matching event with this probability. One `seed` gives one sequence of choices.
    ///
    /// # Panics
    ///
    /// Unless `probability` is above 0 and at most 1.
    #[track_caller]
    pub fn probability(self, probability: f64, seed: u64) -> Self {
        assert!(
            probability > 0.0 && probability <= 1.0,
            "a probability is above 0 and at most 1, not {probability}"
        );
        self.set("probability", |counts| {
            counts.chance = Some((probability, fastrand::Rng::with_seed(seed)))
        })
    }

    /// How many times it has fired.
    pub fn fired(&self) -> usize {
        lock(&self.injector.counts).fired as usize
    }

    #[track_caller]
    fn set(self, option: &str, change: impl FnOnce(&mut Counts)) -> Self {
        let fired = {
            let mut counts = lock(&self.injector.counts);
            change(&mut counts);
            counts.fired
        };
        assert!(
            fired == 0,
            "the injection has fired before `{option}` was set: make it before the work starts"
        );
        self
    }
}

impl Controller for Injector {
    fn on_arrival(&self, _: &mut Emission<'_>) {
        lock(&self.counts).seen += 1;
    }

    fn on_delivery(&self, emission: &mut Emission<'_>) {
        // A broad filter would also accept the event that stands for its own fault, and so on without end.
        if emission.event().is::<InjectedFault>() {
            return;
        }
        let mut counts = lock(&self.counts);
        match (&self.error, emission.error_type) {
            (None, _) if thread::panicking() => return,
            (Some(_), None) => return counts.infallible += 1,
            (Some((own, _)), Some(point)) if own.id != point.id => {
                drop(counts);
                return self.refuse(emission, own.name, point.name);
            }
            _ => counts.matched += 1,
        }
        let Counts { after, times, chance, matched, fired, .. } = &mut *counts;
        let is_due = matched > after && times.is_none_or(|times| *fired < times);
        if !is_due
            || chance.as_mut().is_some_and(|(chance, random)| random.f64() >= *chance)
            || emission.fault.is_some()
        {
            return;
        }
        *fired += 1;
        drop(counts);
        emission.fault = Some(match &self.error {
            Some((_, make)) => make(),
            None => Fault {
                error: None,
                text: format!("{INJECTED_PANIC}{}", clipped(&emission.event())),
            },
        });
    }
}

impl Injector {
    /// Makes the emitter panic. The guard reports it too, since the program may catch that panic.
    fn refuse(&self, emission: &mut Emission<'_>, own: &str, expected: &str) {
        let (made_at, event) = (self.made_at, clipped(&emission.event()));
        let text = format!(
            "the injection at {made_at} gives a `{own}`, but {event} is `fallible::<{expected}>`"
        );
        lock(&self.counts).wrong_type.get_or_insert_with(|| text.clone());
        if !thread::panicking() {
            emission.fault = Some(Fault { error: None, text });
        }
    }
}

impl Drop for Injection {
    fn drop(&mut self) {
        let Injector { wanted, made_at, counts, .. } = &*self.injector;
        let counts = lock(counts);
        let events = |count| plural(count as usize, "event");
        let reason = match *counts {
            _ if thread::panicking() => return,
            Counts { wrong_type: Some(ref failure), .. } => panic!("{failure}"),
            Counts { fired: 1.., .. } => return,
            Counts { matched: 0, infallible: 0, seen, .. } => {
                format!(
                    "no event matches `{wanted}`{}",
                    scope_advice::unseen(self.steering.threads(), seen, wanted)
                )
            }
            Counts { matched: 0, infallible, .. } => format!(
                "`{wanted}` matched {} that cannot fail\nhelp: emit them with `fallible`, or use `inject_panic`",
                events(infallible)
            ),
            Counts { matched, after, .. } if matched <= after => {
                format!(
                    "`{wanted}` matched {}, and `after({after})` let each pass",
                    events(matched)
                )
            }
            Counts { matched, .. } => {
                format!(
                    "`{wanted}` matched {}, but chance or another injection spared each",
                    events(matched)
                )
            }
        };
        panic!("the injection at {made_at} never fired: {reason}");
    }
}

impl Debug for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Injection").field(&self.injector.wanted).finish()
    }
}
