//! Runs the example on two ranks and on three, and shows that each assertion can fail.

#[allow(dead_code, unused_macros, unused_imports)]
#[path = "../common/mod.rs"]
mod common;

use std::process::Command;

use super::*;

/// `mpirun` listens on every interface, so it gets a network namespace with loopback alone. In
/// there every user is root.
const LAUNCH: &str = r#"PATH=$PATH:/usr/sbin; ip link set lo up
exec mpirun --allow-run-as-root --oversubscribe --timeout 120 -n "$@""#;

#[test]
fn the_ranks_agree_with_the_whole_plate() -> Result<()> {
    if std::env::var_os("OMPI_COMM_WORLD_RANK").is_some() {
        return as_a_rank();
    }
    for ranks in [2, 3] {
        let mut job = Command::new("unshare");
        job.args(["-rn", "sh", "-euc", LAUNCH, "sh", &ranks.to_string()]);
        let output = job.arg(std::env::current_exe().unwrap()).output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(output.status.success(), "{stdout}{stderr}");
        assert_eq!(stdout.matches(" 1 passed").count(), ranks, "{stdout}");
    }
    Ok(())
}

fn as_a_rank() -> Result<()> {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    let (world, cpu) = (universe.world(), Cpu::new());
    let neighbours = neighbours(&world);
    run(&cpu, &world, &neighbours)?;
    run(&common_gpu(&world).expect("a Vulkan driver"), &world, &neighbours)?;

    common::assert_caught("the plate is off", || run(&cpu, &world, &[]));
    let _intruder = listen(|_: &Exchanged| emit(BeginFence::default()));
    common::assert_caught("contains_exactly! failed", || run(&cpu, &world, &neighbours));
    Ok(())
}
