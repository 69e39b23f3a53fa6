use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;

fn check(log: Trace) {
    contains_in_order!(log, [TracingEvent { message: "done", order_id: 7 }]);
}

fn main() {}
