//! What `profile` adds to a run of kernels, on each space.

use std::time::Instant;

use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, median, time};

#[kernel]
fn relax(_i: usize, y: &mut f32, rounds: u32) {
    for _ in 0..rounds {
        *y = *y * 0.999 + 1.0;
    }
}

const ROUNDS: u32 = 16;

fn run<E: ExecutionSpace>(exec: &E, y: &View<f32, E>, len: usize, launches: u32) {
    let _run = region("run");
    for _ in 0..launches {
        exec.parallel_for("relax", 0..len, relax(y, ROUNDS)).unwrap();
    }
    exec.fence("done").unwrap();
}

fn per_launch(launches: u32, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() / f64::from(launches)
}

/// The length at which a kernel takes about `seconds`, as far as the space can get there.
fn length_for<E: ExecutionSpace>(exec: &E, y: &View<f32, E>, seconds: f64) -> usize {
    (0..12).fold(1024, |len, _| {
        let taken = median((0..3).map(|_| per_launch(8, || run(exec, y, len, 8))).collect());
        ((len as f64 * (seconds / taken).min(8.0)) as usize).clamp(64, y.len())
    })
}

fn rows<E: ExecutionSpace>(table: &Table, space: &str, exec: &E) {
    let y = exec.view::<f32>("y", 1 << 27).unwrap();
    for seconds in [10e-6, 100e-6, 1e-3] {
        let len = length_for(exec, &y, seconds);
        let launches = (0.02 / seconds).min(500.0) as u32;
        let work = || run(exec, &y, len, launches);
        let profiled = || {
            let ((), report) = profile(work);
            assert_eq!(report.kernel("relax").unwrap().count(), u64::from(launches));
        };
        let [plain, profiled] = interleaved(
            61,
            [&mut || per_launch(launches, work), &mut || per_launch(launches, profiled)],
        );
        let added = format!("{:+.1}%", (profiled / plain - 1.0) * 100.0);
        table.row(&[space.into(), len.to_string(), time(plain), time(profiled), added]);
    }
}

fn main() {
    let columns = ["time per kernel", "elements", "plain", "profiled", "added"];
    let table = Table::new("The cost of a profile, its report included", &columns);
    rows(&table, "CPU", &Cpu::new());
    match Gpu::new() {
        Ok(gpu) => rows(&table, gpu.device_name(), &gpu),
        Err(error) => println!("no GPU rows: {error}"),
    }
}
