//! The team kernels of `examples/teams`, beside OpenMP, NVIDIA's libraries, CUDA and PyTorch. Every
//! side's result is checked.
//!
//! Words after `--` narrow the run: a space (`cpu`, `gpu`), cases (`softmax`, `row_sums`,
//! `matrix_vector`, `transpose`, `product`, `sparse`) and shapes (`5001x3333`). A product's shape is
//! rows x inner x columns, and a sparse matrix's is rows x the length of the longest. `alone` leaves
//! out the peers, and `team_size=64` sets the number of lanes.

#[path = "../../../examples/teams/answers.rs"]
mod answers;
#[path = "../../../examples/common/csr.rs"]
#[expect(dead_code, reason = "it has the other benchmark's matrix too")]
mod csr;
#[path = "../../../examples/teams/inputs.rs"]
mod inputs;
#[path = "../../../examples/teams/matrix_vector.rs"]
mod matrix_vector;
#[path = "../../../examples/teams/product.rs"]
mod product;
#[path = "../../../examples/teams/softmax.rs"]
mod softmax;
#[path = "../../../examples/teams/transpose.rs"]
mod transpose;

#[path = "../spaces/case.rs"]
#[expect(dead_code, reason = "it has the other benchmark's inputs too")]
mod case;
#[path = "../spaces/choice.rs"]
#[expect(dead_code, reason = "a shape is more than one size")]
mod choice;
#[path = "../spaces/peer.rs"]
mod peer;

mod peers;
mod work;

use std::env;

use case::{Case, SPAN, weigh};
use choice::Choice;
use wakeline::Result;
use wakeline::prelude::*;
use wakeline_benches::{Rival, Table, interleaved, median, time};

const ROUNDS: usize = 5;
const CASES: [&str; 6] = ["softmax", "row_sums", "matrix_vector", "transpose", "product", "sparse"];

/// The shapes that were given and suit the case, or its usual ones if none was given.
fn shapes(name: &str) -> Vec<Vec<usize>> {
    let parse = |word: &str| word.split('x').map(|it| it.parse().ok()).collect::<Option<Vec<_>>>();
    let mut given: Vec<_> = env::args().filter_map(|word| parse(&word)).collect();
    let usual = match name {
        "product" => "1024x1024x1024 999x1003x751 2048x2048x2048 1999x2003x1501 4096x4096x4096",
        "sparse" => "100000x50000 1000003x8192",
        _ => "8192x8192 5001x3333 1000000x37 64x500000 512x1000",
    };
    if given.is_empty() {
        return usual.split(' ').filter_map(parse).collect();
    }
    given.retain(|shape| match name {
        "product" => shape.len() == 3,
        "sparse" => shape.len() == 2 && shape[1] <= shape[0],
        _ => shape.len() == 2,
    });
    given
}

fn duel(table: &Table, what: &str, ours: &mut Case, peer: &str, theirs: Rival<'_>) {
    let mut last = None;
    // A peer that takes over a second is timed only once.
    let mut theirs = || match last {
        Some(seconds @ 1.0..) => seconds,
        _ => *last.insert(theirs()),
    };
    let [ours, theirs] = interleaved(ROUNDS, [&mut || ours.time(), &mut theirs]);
    table.row(&[what, &time(ours), &time(theirs), &format!("{:.2}", theirs / ours), peer]);
}

fn compare<E: ExecutionSpace>(choice: &Choice, exec: &E, title: &str, is_gpu: bool) -> Result<()> {
    let is_alone = env::args().any(|word| word == "alone");
    let team_size = env::args().find_map(|word| word.strip_prefix("team_size=")?.parse().ok());
    let table =
        Table::new(title, &["case", "Wakeline", "peer", "speed-up", "the peer is          "]);
    let mut running = peers::Running::default();
    for name in choice.among(&CASES) {
        for shape in shapes(name) {
            let extents = shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
            let what = format!("{name} {extents}");
            let mut ours = work::make(exec, name, &shape, team_size)?;
            let mut is_timed = false;
            for (title, program, case) in
                peers::of(name, is_gpu, &shape).into_iter().filter(|_| !is_alone)
            {
                let Some(peer) = running.get(program) else { continue };
                let checksum = peer.set(&format!("{case}:{extents}"), "f32", 0, || ()).0;
                match case {
                    "copy" => assert_eq!(checksum, weigh(&inputs::scores(shape[0] * shape[1]))),
                    "softmax" => ours.assert_near(checksum, work::SOFTMAX_TOLERANCE, &what),
                    _ => ours.assert_near(checksum, 0.0, &what),
                }
                duel(&table, &what, &mut ours, title, &mut || peer.time(SPAN));
                is_timed = true;
            }
            if name == "sparse" {
                let mut plain = work::make(exec, "sparse_by_threads", &shape, None)?;
                ours.assert_near(plain.checksum, 0.0, &what);
                duel(&table, &what, &mut ours, "a thread for each row", &mut || plain.time());
            } else if !is_timed {
                let seconds = median((0..ROUNDS).map(|_| ours.time()).collect());
                table.row(&[&what, &time(seconds), "", "", ""]);
            }
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let choice = Choice::from_arguments();
    let spaces = choice.among(&["cpu", "gpu"]);
    if spaces.contains(&"cpu") {
        let exec = Cpu::new();
        compare(&choice, &exec, &format!("CPU, {} threads", exec.threads()), false)?;
    }
    if spaces.contains(&"gpu") {
        match Gpu::new() {
            Ok(exec) => compare(&choice, &exec, exec.device_name(), true)?,
            Err(cause) => println!("\nNo GPU benchmarks: {cause}"),
        }
    }
    Ok(())
}
