//! The cost of emitting and recording, beside `tracing`. Arguments choose sections by name.

mod heap;
mod idle;
mod listeners;
mod peer;
mod throughput;

use wakeline::Event;

#[global_allocator]
static HEAP: heap::Counting = heap::Counting;

/// The two-field event of every table.
#[derive(Event, Debug, Clone)]
struct Step {
    index: u64,
    value: u64,
}

fn main() {
    let sections: [(&str, fn()); 5] = [
        ("idle", idle::run),
        ("throughput", throughput::run),
        ("memory", throughput::memory),
        ("listeners", listeners::run),
        ("analysis", throughput::analysis),
    ];
    let chosen: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, run) in sections {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            run();
        }
    }
}
