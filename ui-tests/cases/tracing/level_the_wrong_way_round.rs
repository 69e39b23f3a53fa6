use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;

fn check(log: &[TracingEvent]) {
    contains_none!(log, TracingEvent { level: ge(Level::WARN) });
}

fn main() {}
