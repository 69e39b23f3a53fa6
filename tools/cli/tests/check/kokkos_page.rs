//! The commands of `docs/kokkos.md`, on real Kokkos with two MPI ranks.
//!
//! It takes the Kokkos that `Kokkos_ROOT` names, or else Debian's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Folder, Run};

const PAGE: &str = include_str!("../../../../docs/kokkos.md");
const FILES: [(&str, &str); 3] = [
    ("heat.cpp", include_str!("../../../../examples/kokkos/heat.cpp")),
    ("CMakeLists.txt", include_str!("../../../../examples/kokkos/CMakeLists.txt")),
    ("time_loop.rules", include_str!("../../../../examples/kokkos/time_loop.rules")),
];

/// The page's code blocks in this language. The commands that install Wakeline are the only ones in `bash`.
fn blocks(language: &str) -> Vec<&'static str> {
    let blocks = PAGE.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Runs a script in a network namespace of its own, since `mpirun` listens on every interface.
fn shell(folder: &Folder, script: &str) -> Run {
    let tool = env::current_exe().unwrap().with_file_name("libwakeline_kokkos.so");
    let own = Path::new(env!("CARGO_BIN_EXE_wakeline")).parent().unwrap().to_path_buf();
    let path = env::var_os("PATH").unwrap();
    let mut command = Command::new("unshare");
    command
        .args(["-rn", "bash", "-euc", &format!("ip link set lo up\n{script}")])
        .current_dir(&folder.0);
    command.env(
        "PATH",
        env::join_paths(
            [own].into_iter().chain(env::split_paths(&path)).chain([PathBuf::from("/usr/sbin")]),
        )
        .unwrap(),
    );
    if env::var_os("Kokkos_ROOT").is_none() {
        command
            .env("Kokkos_ROOT", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/check/debian-kokkos"));
    }
    // In the namespace every user is root, and the machine may have one core.
    for variable in [
        "OMPI_ALLOW_RUN_AS_ROOT",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
        "OMPI_MCA_rmaps_base_oversubscribe",
    ] {
        command.env(variable, "1");
    }
    Run::of(command.env("WAKELINE_TOOL", tool).env("TMPDIR", folder.0.path()).output().unwrap())
}

#[test]
fn the_page_shows_the_example_s_files() {
    assert_eq!(blocks("rust,ignore"), [FILES[2].1]);
    assert!(matches!(blocks("cmake")[..], [lines] if FILES[1].1.ends_with(lines)));
}

#[test]
#[ignore = "needs CMake, g++, Kokkos and MPI"]
fn the_job_passes_until_the_time_loop_gets_a_fence_or_an_allocation() {
    let (folder, mut commands) = (Folder::new(&FILES), blocks("sh"));
    let add_fence = commands.pop().unwrap();
    let mut commands = commands.concat();
    if env::var_os("Kokkos_ROOT").is_none() {
        // The page tells the users of Kokkos 3 to do this.
        commands = commands.replace("KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY");
    }
    let passing = shell(&folder, &commands);
    passing
        .ends(0, "2 traces")
        .ends(0, "5 passed, 0 failed")
        .ends(0, "1 passed, 0 failed")
        .ends(0, "100% tests passed");
    assert!(
        fs::read_to_string(folder.path("build/rules.xml"))
            .unwrap()
            .contains("tests=\"5\" failures=\"0\"")
    );

    let failing = shell(&folder, add_fence);
    failing.ends(0, "the fence was found").ends(0, "4 passed, 1 failed");
    for line in blocks("text")[0].lines().filter(|line| line.starts_with(' ')) {
        failing.ends(0, line);
    }

    let allocation = "if (rank == 1 && step == 7) Rod(\"temporary\", 9); std::swap";
    folder.write("heat.cpp", FILES[0].1.replace("std::swap", allocation));
    let failing =
        shell(&folder, "cmake --build build; ctest --test-dir build --output-on-failure || exit 1");
    failing.ends(1, "in rank 1, region \"step\" 8 of 20:").ends(1, "label: \"temporary\"");

    // With the region renamed on one rank, the rules about steps have nothing to check there.
    let trace = fs::read_to_string(folder.path("build/run-1.jsonl")).unwrap();
    folder.write("renamed.jsonl", trace.replace("\"step\"", "\"stage\""));
    let renamed = folder.check(&["time_loop.rules", "build/run-0.jsonl", "renamed.jsonl"]);
    renamed.ends(1, "in rank 1").ends(1, "no region is named \"step\"");

    for row in PAGE.lines().filter(|line| line.starts_with("| ") && line.ends_with(";` |")) {
        let rule =
            format!("for step in trace.regions(\"step\") {{ {} }}", row.split('`').nth(1).unwrap());
        let verdict = folder.check(&["-e", &rule, "build/run-0.jsonl"]);
        // The example has a fence in each step.
        verdict.ends(rule.contains("BeginFence").into(), "passed");
    }

    let with_step = |addition: &str| {
        let source = FILES[0].1.replace("std::swap", &format!("{addition} std::swap"));
        folder.write("heat.cpp", format!("#include <Kokkos_Random.hpp>\n{source}"));
        shell(&folder, "cmake --build build; ctest --test-dir build --output-on-failure || exit 1")
    };
    let needs_scratch = "using Teams = Kokkos::TeamPolicy<Kokkos::DefaultHostExecutionSpace>;
        Kokkos::parallel_for(Teams(1, 1).set_scratch_size(1, Kokkos::PerTeam(1 << 20)), [](const Teams::member_type&) {});";
    with_step(needs_scratch).ends(0, "100% tests passed");
    let strict = "for step in trace.regions(\"step\") { contains_none!(step, AllocateData); }";
    folder.check(&["-e", strict, "build/run-0.jsonl"]).ends(1, "scratch");
    with_step("Kokkos::Random_XorShift64_Pool<> pool(1);").ends(1, "Kokkos::Random_XorShift64::");
}
