//! A registered recorder or listener, and the list of those that hear the whole process.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};

use super::filter::Fit;
use super::store::Store;
use super::tap::Tap;
use super::watch::Watch;
use super::{Filter, Origin, lock};
use crate::event::{AnyEvent, EventSet};

pub(super) trait Callback: Send + Sync {
    fn call(&self, event: &dyn AnyEvent, origin: &Origin);
}

pub(super) enum Target {
    Store(Arc<Store>),
    /// Weak, so that the listener goes with its guard however long a scope keeps the sink.
    Callback(Weak<dyn Callback>),
}

/// What a sink asks for.
pub(super) struct Interest {
    /// `None` for all types, which spares each event a call.
    pub includes: Option<fn(TypeId) -> bool>,
    pub filter: Option<Filter>,
    pub device_time: bool,
}

impl Interest {
    pub fn in_set<S: EventSet + ?Sized>(filter: Option<Filter>) -> Self {
        let all = TypeId::of::<S>() == TypeId::of::<dyn AnyEvent>();
        Self { includes: if all { None } else { Some(S::includes) }, filter, device_time: false }
    }
}

pub(super) struct Sink {
    /// Its place in the order of registration.
    pub serial: u64,
    pub interest: Interest,
    pub target: Target,
    pub next_event_id: AtomicU64,
    pub next_section_id: AtomicU64,
    open: AtomicBool,
}

static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);

/// No sink made from now on has a lower serial.
pub(crate) fn next_serial() -> u64 {
    NEXT_SERIAL.load(Relaxed)
}

impl Sink {
    pub fn new(interest: Interest, target: Target) -> Arc<Self> {
        Arc::new(Self {
            serial: NEXT_SERIAL.fetch_add(1, Relaxed),
            interest,
            target,
            next_event_id: AtomicU64::new(0),
            next_section_id: AtomicU64::new(0),
            open: AtomicBool::new(true),
        })
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.open.load(Relaxed)
    }

    pub fn close(&self) {
        self.open.store(false, Relaxed);
    }

    #[inline]
    pub fn store(&self) -> Option<&Arc<Store>> {
        match &self.target {
            Target::Store(store) => Some(store),
            Target::Callback(_) => None,
        }
    }

    /// Whether the sink or its filter has a use for events of this type.
    #[inline]
    pub fn hears(&self, event_type: TypeId) -> bool {
        let Interest { includes, filter, .. } = &self.interest;
        includes.is_none_or(|includes| {
            includes(event_type) || filter.as_ref().is_some_and(|it| it.needs(event_type, includes))
        })
    }

    /// Whether this type is in the sink's set.
    #[inline]
    pub fn lists(&self, event_type: TypeId) -> bool {
        self.interest.includes.is_none_or(|includes| includes(event_type))
    }

    /// Shows the filter an event.
    #[inline]
    pub fn fit(&self, event: &dyn AnyEvent, origin: &Origin) -> Fit {
        self.interest
            .filter
            .as_ref()
            .map_or(Fit::Accepted, |filter| filter.fit(event, Some(origin)))
    }
}

/// Puts sinks in the order of registration, each once.
pub(super) fn in_order(mut sinks: Vec<Arc<Sink>>) -> Arc<[Arc<Sink>]> {
    sinks.sort_unstable_by_key(|sink| sink.serial);
    sinks.dedup_by_key(|sink| sink.serial);
    sinks.into()
}

/// Every `emit` reads this, so nothing that is written often may share its cache line.
#[repr(align(128))]
struct Edition(AtomicU64);

static EDITION: Edition = Edition(AtomicU64::new(0));
static PROCESS_WIDE: Mutex<ProcessWide> =
    Mutex::new(ProcessWide { sinks: BTreeMap::new(), watches: Vec::new(), tap: None });

/// What every thread's route must take into account.
#[derive(Clone, Default)]
pub(super) struct ProcessWide {
    /// By serial.
    pub sinks: BTreeMap<u64, Arc<Sink>>,
    pub watches: Vec<Arc<Watch>>,
    pub tap: Option<&'static dyn Tap>,
}

/// Names the present [`ProcessWide`]. It is 0 when that is empty.
#[inline(always)]
pub(super) fn edition() -> u64 {
    EDITION.0.load(Relaxed)
}

/// What is process-wide, and its [`edition`].
pub(super) fn process_wide() -> (ProcessWide, u64) {
    if edition() == 0 {
        return (ProcessWide::default(), 0);
    }
    let all = lock(&PROCESS_WIDE);
    (all.clone(), edition())
}

pub(super) fn edit_process_wide(edit: impl FnOnce(&mut ProcessWide)) {
    let mut all = lock(&PROCESS_WIDE);
    edit(&mut all);
    let is_empty = all.sinks.is_empty() && all.watches.is_empty() && all.tap.is_none();
    EDITION.0.store(if is_empty { 0 } else { NEXT_SERIAL.fetch_add(1, Relaxed) }, Relaxed);
}
