//! The GPU space beside CUDA and CUB.

use wakeline::Result;
use wakeline::prelude::*;
use wakeline_benches::Table;

use crate::case::{Case, of_view, wave};
use crate::peer::Peer;
use crate::{Choice, KERNELS, duel, kernels, launches};

const SIZES: [usize; 5] = [100, 10_007, 1_000_003, 30_000_001, 1 << 27];

pub fn run(choice: &Choice, exec: &Gpu, peer: &mut Peer) -> Result<()> {
    let table = |what| {
        Table::new(
            &format!("{}: {what}", exec.device_name()),
            &["case", "Wakeline", "CUDA", "speed-up"],
        )
    };
    if choice.has("launches") {
        launches::run(&table("tiny kernels, time for each"), peer, exec)?;
    }
    if choice.has("kernels") {
        let table = table("kernels");
        for (name, n) in choice.cases(&KERNELS, &SIZES) {
            let makers = [kernels::kernel_case::<f32, Gpu>, kernels::kernel_case::<f64, Gpu>];
            for (ty, make) in ["f32", "f64"].into_iter().zip(makers) {
                let what = format!("{name} {ty} {n}");
                duel::row(&table, peer, (&what, 1), (name, ty, n), || make(exec, name, n, true))?;
            }
        }
    }
    if choice.has("copies") {
        let table = table("copies of f64");
        let names = ["copy_up", "copy_down", "copy_up_pinned", "copy_down_pinned"];
        for (name, n) in choice.cases(&names, &[1000, 300_007, 1 << 25]) {
            duel::row(&table, peer, (&format!("{name} {n}"), 1), (name, "f64", n), || {
                copy(exec, name, n)
            })?;
        }
    }
    if choice.has("graphs") {
        duel::pipelines(&table("pipelines"), peer, exec, 1 << 27)?;
    }
    Ok(())
}

/// Each copy has finished before the next starts.
fn copy(exec: &Gpu, name: &str, n: usize) -> Result<Case> {
    let mut host = wave::<f64>(n, 7);
    let (device, shared) = (exec.view_from("device", &host)?, exec.shared_view("shared", n)?);
    shared.copy_from(&host)?;
    let (name, checksum) = (name.to_owned(), of_view(&device));
    let run = move |exec: &Gpu| {
        match name.as_str() {
            "copy_up" => device.copy_from(&host)?,
            "copy_down" => return device.copy_to(&mut host),
            "copy_up_pinned" => exec.deep_copy(&device, &shared)?,
            _ => exec.deep_copy(&shared, &device)?,
        }
        exec.fence("copied")
    };
    Ok(Case::on(exec, run, checksum))
}
