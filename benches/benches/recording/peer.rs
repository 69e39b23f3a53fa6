//! The least that a `tracing` layer can do to keep events for a test.

use std::fmt;
use std::sync::{Arc, Mutex};

use tracing::field::{Field, Visit};
use tracing::span::Id;
use tracing::{Dispatch, Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

pub type Stored = Arc<Mutex<Vec<[u64; 2]>>>;

struct Storing(Stored);

struct Pair([u64; 2]);

impl Visit for Pair {
    fn record_u64(&mut self, _: &Field, value: u64) {
        self.0 = [self.0[1], value];
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

impl<S: Subscriber> Layer<S> for Storing {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut pair = Pair([0; 2]);
        event.record(&mut pair);
        self.0.lock().unwrap().push(pair.0);
    }

    fn on_enter(&self, id: &Id, _: Context<'_, S>) {
        self.0.lock().unwrap().push([id.into_u64(), 0]);
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        self.0.lock().unwrap().push([id.into_u64(), 1]);
    }
}

/// A subscriber, and where it puts what it hears.
pub fn storing() -> (Dispatch, Stored) {
    let stored = Stored::default();
    (tracing_subscriber::registry().with(Storing(Arc::clone(&stored))).into(), stored)
}
