//! The listener that turns Wakeline's events into `tracing` spans and events.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, Weak};

use tracing::{Span, info, info_span};
use wakeline_core::internal::lock;
use wakeline_core::{AnyEvent, Listener, Listening, Origin, Subscription};

use super::direction::Direction::{FromTracing, ToTracing};
use crate::nesting::{Activity, Begin, Edge, OpenPairs};

/// The `tracing` target of all that is forwarded.
const TARGET: &str = "wakeline";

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
    open: Mutex<OpenPairs<OpenSpan>>,
}

struct OpenSpan {
    span: Span,
    /// The thread that entered the span leaves it once this token has been dropped.
    keep_entered: Option<Arc<()>>,
}

impl Drop for OpenSpan {
    fn drop(&mut self) {
        self.keep_entered = None;
        leave_ended_spans();
    }
}

/// A span that this thread has entered. Dropping it exits the span.
struct Entered {
    span: Span,
    keep_entered: Weak<()>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        self.span.with_subscriber(|(id, subscriber)| subscriber.exit(id));
    }
}

thread_local! {
    /// Only the thread that entered a span can leave it, and a subscriber panics if a span closes before
    /// that. So a region that ends on another thread is left when its own thread next forwards an event.
    static ENTERED: RefCell<Vec<Entered>> = const { RefCell::new(Vec::new()) };
}

fn enter(span: &Span) -> Option<Arc<()>> {
    let keep_entered = Arc::new(());
    let entered = || Entered { span: span.clone(), keep_entered: Arc::downgrade(&keep_entered) };
    ENTERED.try_with(|all| all.borrow_mut().push(entered())).ok()?;
    span.with_subscriber(|(id, subscriber)| subscriber.enter(id));
    Some(keep_entered)
}

fn leave_ended_spans() {
    let has_ended = |entered: &mut Entered| entered.keep_entered.strong_count() == 0;
    let ended = ENTERED.try_with(|all| Vec::from_iter(all.borrow_mut().extract_if(.., has_ended)));
    ended.unwrap_or_default().into_iter().rev().for_each(drop);
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        leave_ended_spans();
    }
}

impl Forwarder {
    /// The parent for a new span or event. The spans of an async task are never entered, since
    /// other tasks run on its thread while it waits. So a task's parent is looked up among its open
    /// spans.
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
        let keep_entered = if origin.is_task() { None } else { enter(&span) };
        let _replaced =
            lock(&self.open).open(begin.key, origin.handle(), OpenSpan { span, keep_entered });
    }
}

impl Listener for Forwarder {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        if FromTracing.is_current() {
            return;
        }
        leave_ended_spans();
        ToTracing.run(|| match Edge::of(event) {
            Some(Edge::Begin(begin)) => self.begin(&begin, origin),
            Some(Edge::End(key)) => {
                let _closed = lock(&self.open).close(key, origin.thread());
            }
            _ => {
                let kind = event.event_name();
                info!(target: TARGET, parent: &self.parent(origin), kind, "{event}");
            }
        });
    }
}
