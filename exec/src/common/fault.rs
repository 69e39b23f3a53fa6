//! A kernel's fault, and the list of those that the program has not been told of.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use wakeline_core::Error;
use wakeline_core::internal::lock;

/// By ticket, which counts up.
static UNREPORTED: Mutex<BTreeMap<u64, Error>> = Mutex::new(BTreeMap::new());

/// Its clones are the same fault: reporting one reports all.
#[derive(Clone)]
pub(crate) struct Fault {
    error: Error,
    ticket: Option<u64>,
}

impl Fault {
    /// A fault that is sure to be reported, or that comes after one which is on the list.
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

    /// The error, which the caller must pass on to the program.
    pub fn report(&self) -> Error {
        self.report_if_new();
        self.error.clone()
    }

    /// Like `report`, unless it has been reported before.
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
