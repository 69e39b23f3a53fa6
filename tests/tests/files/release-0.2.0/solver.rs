//! The program `solver`, which wrote the traces in this folder with Wakeline 0.2.0 (features `files`
//! and `tracing`). It is kept to show what they hold, and is not built with the tests.
//!
//! `solver` saves all but one of them. `WAKELINE_TRACE=streamed.jsonl solver stream` writes the last.

use tracing_subscriber::layer::SubscriberExt;
use wakeline::prelude::*;
use wakeline::tracing::{TracingEvent, TracingLayer};

#[derive(Event, Debug, Clone)]
struct Spilled {
    #[event(nested)]
    block: Allocation,
}

#[derive(Event, Debug, Clone)]
struct Retried<E: Event + Clone> {
    #[event(nested)]
    event: E,
}

/// Has the name of a built-in event.
#[derive(Event, Debug, Clone)]
struct Record {
    row: u64,
}

#[event_set]
enum Narrow {
    BeginFence,
    EndFence,
    GraphSubmit,
    Spilled,
    TracingEvent,
}

fn solve() {
    let block = Allocation { space: "Host".into(), label: "x".into(), address: 4096, size: 800 };
    marker("start");
    let _solve = region("solve");
    emit(GraphCreate { graph: 0, root: 0, dev_id: 1 });
    emit(GraphAddNode { name: "scale".into(), graph: 0, predecessor: 0, node: 1, dev_id: 1 });
    emit(GraphSubmit { graph: 0, dev_id: 1 });
    emit(BeginFence { name: "wait".into(), dev_id: 1, event_id: 0, cause: FenceCause::Explicit });
    emit(EndFence { event_id: 0 });
    emit(Spilled { block });
    emit(Retried { event: EndFence { event_id: 0 } });
    emit(Record { row: 7 });
    let _checkout = tracing::info_span!("checkout", user = "ada").entered();
    tracing::warn!(order = 7, "paid");
}

fn main() -> wakeline::Result<()> {
    let _subscriber =
        tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer));
    if std::env::args().len() > 1 {
        solve();
        return Ok(());
    }
    Recorder::all().timed().record(solve).save("whole.jsonl")?;
    Recorder::<Narrow>::new().record(solve).save("narrowed.jsonl")?;
    Recorder::<BeginFence>::new().record(solve).save("one-type.jsonl")?;
    Recorder::<GraphAddNode>::new().record(solve).save("graph-nodes.jsonl")?;
    Recorder::all().filter(in_region("solve")).record(solve).save("filtered.jsonl")?;
    let loaded = Trace::load("whole.jsonl")?;
    loaded.save("saved-again.jsonl")?;
    loaded.only::<wakeline::UntypedEvent>().save("only-untyped.jsonl")
}
