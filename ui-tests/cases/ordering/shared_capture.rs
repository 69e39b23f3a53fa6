use wakeline::prelude::*;

fn check(trace: Trace) {
    happens_before!(trace, Record { event_id: ?k }, Wait { event_id: ?k });
}

fn main() {}
