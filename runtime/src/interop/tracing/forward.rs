//! From Wakeline to `tracing`.

use std::sync::Mutex;

use tracing::{Span, info, info_span};

use super::TARGET;
use super::layer::is_translating;
use crate::event::AnyEvent;
use crate::listen::{Activity, Begin, Brackets, Edge};
use crate::listen::{Listener, Listening, Origin, Subscription, lock};

/// Forwards the events of this thread's scope to `tracing`, until the guard is dropped.
/// For a filter or for the whole process, subscribe a [`Forwarder`].
///
/// ```
/// let _forwarding = wakeline::tracing::forward();
/// let _solve = wakeline::region("solve"); // a span `region` with the field `label = "solve"`
/// ```
pub fn forward() -> Listening<Forwarder> {
    Subscription::new(Forwarder::default()).start()
}

/// A listener that makes a `tracing` span of each region, kernel, copy and fence, and a `tracing`
/// event of anything else. All have the target `wakeline` and the level `INFO`.
#[derive(Default)]
pub struct Forwarder {
    open: Mutex<Brackets<OpenSpan>>,
}

struct OpenSpan {
    span: Span,
    entered: bool,
}

impl Drop for OpenSpan {
    fn drop(&mut self) {
        if self.entered {
            self.span.with_subscriber(|(id, subscriber)| subscriber.exit(id));
        }
    }
}

impl Forwarder {
    /// A task's spans are not entered, since other tasks run on its thread while it waits. They are
    /// named as parents instead.
    fn parent(&self, origin: &Origin) -> Span {
        let innermost =
            || lock(&self.open).innermost(origin.handle()).map(|(_, it)| it.span.clone());
        origin.is_task().then(innermost).flatten().unwrap_or_else(Span::current)
    }

    fn begin(&self, begin: &Begin, origin: &Origin) {
        let (parent, label, dev_id) = (self.parent(origin), begin.label.as_str(), begin.dev_id);
        let event_id = dev_id.map(|_| begin.key.event_id);
        let bytes = (begin.key.activity == Activity::Copy).then_some(begin.bytes);
        macro_rules! span {
            ($name:literal) => {
                info_span!(target: TARGET, parent: &parent, $name, label, dev_id, event_id, bytes)
            };
        }
        let span = match begin.key.activity {
            Activity::Region => span!("region"),
            Activity::ParallelFor => span!("parallel_for"),
            Activity::ParallelReduce => span!("parallel_reduce"),
            Activity::ParallelScan => span!("parallel_scan"),
            Activity::Copy => span!("deep_copy"),
            Activity::Fence => span!("fence"),
        };
        let entered = !origin.is_task();
        if entered {
            span.with_subscriber(|(id, subscriber)| subscriber.enter(id));
        }
        let _replaced =
            lock(&self.open).open(begin.key, origin.handle(), OpenSpan { span, entered });
    }
}

impl Listener for Forwarder {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        if is_translating() {
            return;
        }
        match Edge::of(event) {
            Some(Edge::Begin(begin)) => self.begin(&begin, origin),
            Some(Edge::End(key)) => {
                let _closed = lock(&self.open).close(key, origin.thread());
            }
            _ => {
                let kind = event.event_name();
                info!(target: TARGET, parent: &self.parent(origin), kind, "{event}");
            }
        }
    }
}
