//! Finds the fastest workgroup size for a GPU kernel, by the device's own clock.

use wakeline::prelude::*;
use wakeline_tuner::events::NewBest;
use wakeline_tuner::{ClosureTarget, Space, Tuner};

#[kernel]
fn axpy(i: usize, y: &mut f32, x: &[f32], a: f32) {
    *y += a * x[i];
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::new()?;
    let n = 1 << 20;
    let x = gpu.view_from("x", &vec![1.0_f32; n])?;
    let y = gpu.view::<f32>("y", n)?;

    // No device takes the last size. It is recorded as a failure, and the search goes on.
    let space =
        Space::builder().parameter("threads", [32, 64, 128, 256, 512, 1024, 65536]).build()?;
    let mut target = ClosureTarget::new(gpu.timer(), |config| {
        let kernel = axpy(&y, &x, 2.0).workgroup_size(config.int("threads")?);
        Ok(gpu.parallel_for("axpy", 0..n, kernel)?)
    })
    .reset(|_| Ok(gpu.fill(&y, 0.0)?))
    .check(|_| Ok(y.to_vec()?.iter().all(|&value| value == 2.0)));

    let _progress = listen(|best: &NewBest| println!("best so far: {}", best.config));
    let report = Tuner::new(&space).run(&mut target)?;
    println!("\n{report}");
    assert!(report.best().is_some());
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn on_the_gpu() {
    main().unwrap();
}
