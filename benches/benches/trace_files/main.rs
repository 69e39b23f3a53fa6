//! Saving, loading, showing and exporting traces, and the cost of tracing a running program.
//! Arguments choose sections by name.

mod files;
mod kokkos;
mod peer;
mod stream;

use std::time::Instant;

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _result = work();
    start.elapsed().as_secs_f64()
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    if let [first, workload] = &chosen[..]
        && first == stream::CHILD
    {
        return stream::child(workload);
    }
    let sections: [(&str, fn()); 4] = [
        ("files", files::save_and_load),
        ("views", files::show_and_export),
        ("stream", stream::run),
        ("kokkos", kokkos::run),
    ];
    for (name, run) in sections {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            run();
        }
    }
}
