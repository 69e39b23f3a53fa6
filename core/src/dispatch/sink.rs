//! A sink: a registered recorder, listener or controller.

use std::any::TypeId;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};

use super::controller::Controller;
use crate::buffer::erased::ErasedEvent;
use crate::buffer::lanes::RecordingBuffer;
use crate::context::origin::Origin;
use crate::event::set::EventSet;
use crate::event::traits::AnyEvent;
use crate::filter::{Decision, Filter};

/// The id of an event that nobody listens to.
pub(crate) const NO_ID: u64 = u64::MAX;

/// Sinks in the order of registration.
pub(crate) type Sinks = Arc<[Arc<Sink>]>;

pub(crate) trait Callback: Send + Sync {
    fn call(&self, event: &dyn AnyEvent, origin: &Origin);
}

pub(crate) enum Target {
    Recorder(Arc<RecordingBuffer>),
    /// Weak, so that the listener goes with its guard however long a scope keeps the sink.
    Callback(Weak<dyn Callback>),
    Controller(Weak<dyn Controller>),
}

/// Calls its last argument with an event as observers get it.
pub(crate) type WithObservedId = fn(&dyn ErasedEvent, &[Arc<Sink>], &dyn Fn(&dyn ErasedEvent));

/// Which events a sink asks for, and what it wants with them.
pub struct Interest {
    /// `None` for all types, which spares each event a call.
    pub includes: Option<fn(TypeId) -> bool>,
    /// Chooses among the events of those types.
    pub filter: Option<Filter>,
    /// Whether devices must take time stamps round the operations that it hears.
    pub device_time: bool,
    /// Set if the environment started it: see the module `observer`. It is a pointer so that only programs
    /// with an observer compile that code.
    pub(crate) observer: Option<WithObservedId>,
}

impl Interest {
    /// An interest in the types of `S`, as far as `filter` accepts them.
    pub fn in_set<S: EventSet + ?Sized>(filter: Option<Filter>) -> Self {
        let all = TypeId::of::<S>() == TypeId::of::<dyn AnyEvent>();
        let includes = if all { None } else { Some(S::includes as fn(TypeId) -> bool) };
        Self { includes, filter, device_time: false, observer: None }
    }
}

pub(crate) struct Sink {
    /// A number that gives its place in the order of registration.
    pub serial: u64,
    pub interest: Interest,
    pub target: Target,
    pub next_event_id: AtomicU64,
    pub next_section_id: AtomicU64,
    open: AtomicBool,
}

static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);

/// No sink made from now on has a lower serial.
pub fn next_serial() -> u64 {
    NEXT_SERIAL.load(Relaxed)
}

impl Sink {
    #[track_caller]
    pub fn new(interest: Interest, target: Target) -> Arc<Self> {
        if cfg!(feature = "off") {
            panic!(
                "cannot record or listen: Wakeline's feature `off` has compiled every event away; \
                 `cargo tree -e features -i wakeline-core` shows which crate sets it"
            );
        }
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

    #[inline]
    pub fn is_observer(&self) -> bool {
        self.interest.observer.is_some()
    }

    #[inline]
    pub fn is_controller(&self) -> bool {
        matches!(self.target, Target::Controller(_))
    }

    pub fn close(&self) {
        self.open.store(false, Relaxed);
    }

    #[inline]
    pub fn buffer(&self) -> Option<&Arc<RecordingBuffer>> {
        match &self.target {
            Target::Recorder(buffer) => Some(buffer),
            Target::Callback(_) | Target::Controller(_) => None,
        }
    }

    /// Whether the sink or its filter has a use for events of this type.
    #[inline]
    pub fn hears(&self, event_type: TypeId) -> bool {
        let Interest { includes, filter, .. } = &self.interest;
        includes.is_none_or(|includes| {
            includes(event_type)
                || filter.as_ref().is_some_and(|it| it.rule().needs(event_type, includes))
        })
    }

    /// Whether this type is in the sink's set.
    #[inline]
    pub fn lists(&self, event_type: TypeId) -> bool {
        self.interest.includes.is_none_or(|includes| includes(event_type))
    }

    /// Shows the filter an event.
    #[inline]
    pub fn decide(&self, event: &dyn AnyEvent, origin: &Origin) -> Decision {
        self.interest
            .filter
            .as_ref()
            .map_or(Decision::Accepted, |filter| filter.rule().decide(event, Some(origin)))
    }
}

/// Puts sinks in the order of registration, each once.
pub(crate) fn in_order(mut sinks: Vec<Arc<Sink>>) -> Sinks {
    sinks.sort_unstable_by_key(|sink| sink.serial);
    sinks.dedup_by_key(|sink| sink.serial);
    sinks.into()
}
