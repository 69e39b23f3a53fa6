//! A kernel's fault, and the list of those that the program has not been told of.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use wakeline_core::Error;
use wakeline_core::internal::lock;

/// The faults that no call has returned yet, by a number that gives their order.
static UNREPORTED: Mutex<BTreeMap<u64, Error>> = Mutex::new(BTreeMap::new());

/// A kernel's fault. Clones share its entry in the list, so reporting one clone reports all.
#[derive(Clone)]
pub(crate) struct Fault {
    error: Error,
    ticket: Option<u64>,
}

impl Fault {
    /// A fault that stays off the list, because the caller reports it at once or an earlier one is
    /// listed.
    pub fn unlisted(error: Error) -> Self {
        Self { error, ticket: None }
    }

    /// A fault that stays on the list until it is reported.
    pub fn listed(error: Error) -> Self {
        static NEXT_TICKET: AtomicU64 = AtomicU64::new(0);
        let ticket = NEXT_TICKET.fetch_add(1, Ordering::Relaxed);
        lock(&UNREPORTED).insert(ticket, error.clone());
        Self { error, ticket: Some(ticket) }
    }

    pub fn context(self, doing: impl std::fmt::Display) -> Self {
        Self { error: self.error.context(doing), ..self }
    }

    /// Takes the fault off the list and returns its error, which the caller must pass on to the
    /// program.
    pub fn report(&self) -> Error {
        self.report_if_new();
        self.error.clone()
    }

    /// Like `report`, but returns `None` if the fault is not on the list.
    pub fn report_if_new(&self) -> Option<Error> {
        lock(&UNREPORTED).remove(&self.ticket?)
    }

    /// Whether the list has any fault, of any instance.
    pub fn is_any_unreported() -> bool {
        !lock(&UNREPORTED).is_empty()
    }

    /// Empties the list.
    pub fn take_unreported() -> Vec<Error> {
        std::mem::take(&mut *lock(&UNREPORTED)).into_values().collect()
    }
}
