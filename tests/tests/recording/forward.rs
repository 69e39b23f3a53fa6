//! From Wakeline to `tracing`.

use std::fmt;

use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing::subscriber::DefaultGuard;
use tracing::{Subscriber, info, info_span};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;
use wakeline::prelude::*;
use wakeline::tracing::{TracingLayer, forward};

use crate::{Log, Tick, kernel, on_another_thread, outline};

/// Logs each span and event after the names of the spans that it is in.
struct Paths(Log);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Paths {
    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let path: Vec<_> =
            context.span_scope(id).unwrap().from_root().map(|it| it.name()).collect();
        let mut fields = Vec::new();
        span.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            fields.push(format!("{field}={value:?}"))
        });
        self.0.add(format!("{}[{}]", path.join("/"), fields.join(",")));
    }

    fn on_event(&self, event: &tracing::Event<'_>, context: Context<'_, S>) {
        let spans = context.event_scope(event).into_iter().flat_map(|scope| scope.from_root());
        let mut path: Vec<_> = spans.map(|span| span.name().to_string()).collect();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            path.extend((field.name() == "message").then(|| format!("{value:?}")));
        });
        self.0.add(path.join("/"));
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        self.0.add(format!("~{}", context.span(&id).unwrap().name()));
    }
}

fn subscribe() -> (Log, DefaultGuard) {
    let log = Log::default();
    let subscriber = tracing_subscriber::registry().with(TracingLayer).with(Paths(log.clone()));
    (log, tracing::subscriber::set_default(subscriber))
}

#[test]
fn forwarded_regions_and_kernels_are_spans_round_all_that_happens_in_them() {
    let (log, _subscriber) = subscribe();
    let forwarding = forward();
    {
        let _solve = region("solve");
        kernel("axpy", 3, || emit(Tick(1)));
        info!("native");
    }
    drop(forwarding);
    emit(Tick(2));
    let expected = r#"region[label="solve"] region/parallel_for[label="axpy",dev_id=3,event_id=0] region/parallel_for/Tick(1) ~parallel_for region/native ~region"#;
    assert_eq!(log.text(), expected);
}

#[test]
fn a_waiting_tasks_span_is_not_the_parent_of_others() {
    let (log, _subscriber) = subscribe();
    let _forwarding = forward();
    let mut task = Box::pin(current_scope().wrap(async {
        let _task = region("task");
        marker("in");
        std::future::pending::<()>().await;
    }));
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(task.as_mut().poll(&mut context).is_pending());
    info!("out");
    drop(task);
    assert_eq!(
        log.text(),
        r#"region[label="task"] region/ProfileEvent { name: "in" } out ~region"#
    );
}

#[test]
fn with_both_bridges_nothing_comes_back() {
    let (log, _subscriber) = subscribe();
    let _forwarding = forward();
    let trace = record(|| {
        drop(region("ours"));
        info_span!("theirs").in_scope(|| info!("native"));
    });
    assert_eq!(outline(&trace), "(ours ) TracingSpan (theirs TracingEvent ) TracingSpanEnd");
    assert_eq!(log.text(), r#"region[label="ours"] ~region theirs[] theirs/native ~theirs"#);
}

#[test]
fn a_region_may_end_on_another_thread() {
    let (log, _subscriber) = subscribe();
    let trace = record(|| {
        let _forwarding = forward();
        let moved = region("moved");
        on_another_thread(|| drop(moved));
        drop(info_span!("native"));
        drop(region("next"));
        info!("after");
    });
    assert!(
        log.text().ends_with(r#"~region region[label="next"] ~region after"#),
        "{}",
        log.text()
    );
    trace.check().unwrap();
}
