//! What `libwakeline_kokkos.so` costs a C++ program, from its start to its exit.

use std::env;
use std::process::Command;

use wakeline_benches::Table;

use crate::stream::cost;

const EVENTS: usize = 4_000_000;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("launches");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/trace_files/launches.cpp");
    let built = Command::new("g++")
        .args(["-O2", source, "-I/usr/include/trilinos", "-ltrilinos_kokkoscore", "-ldl", "-o"])
        .arg(&program)
        .status();
    assert!(built.is_ok_and(|it| it.success()), "this needs g++ and libtrilinos-kokkos-dev");
    let tool = env::current_exe().unwrap().with_file_name("libwakeline_kokkos.so");

    let table = Table::new("A C++ Kokkos program", &["an event", "no tool", "traced", "cost"]);
    let workloads = [("region", 1, 8), ("kernel", 1, 8), ("kernel", 10, 60), ("kernel", 500, 60)];
    for (kind, labels, length) in workloads {
        let command = || {
            let mut command = Command::new(&program);
            command.arg(kind).args([EVENTS, labels, length].map(|number| number.to_string()));
            command
        };
        let mut traced = command();
        traced.env("KOKKOS_PROFILE_LIBRARY", &tool);
        let name = format!("{kind}s, {labels} x {length} B labels");
        table.row(&[&[name], &cost(EVENTS, command(), traced)[..]].concat());
    }
}
