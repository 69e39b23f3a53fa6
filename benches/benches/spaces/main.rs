//! The execution spaces beside rayon, OpenMP and CUDA. Every side's result is checked.
//!
//! Words after `--` narrow the run: a space (`cpu`, `gpu`), parts (`kernels`, `closures`,
//! `launches`, `copies`, `graphs`), cases (`triad`, `dot`, ..) and sizes.

#[path = "../../../examples/common/csr.rs"]
mod csr;
#[path = "../../../examples/cg/solver.rs"]
mod solver;

mod case;
mod choice;
mod peer;

mod kernels;
mod rayon_peer;

mod duel;
mod launches;

mod cpu;
mod gpu;

use choice::Choice;
use peer::Peer;
use wakeline::prelude::*;

const ROUNDS: usize = 5;
const KERNELS: [&str; 6] = ["triad", "dot", "scan", "stencil", "sparse", "histogram"];
const SPACES: [&str; 2] = ["cpu", "gpu"];
const PARTS: [&str; 5] = ["kernels", "closures", "launches", "copies", "graphs"];

impl Choice {
    fn has(&self, word: &str) -> bool {
        self.among(&SPACES).contains(&word) || self.among(&PARTS).contains(&word)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let choice = Choice::from_arguments();
    if choice.has("cpu") {
        cpu::run(&choice, &mut Peer::openmp(include_str!("peers/openmp.cpp"), &[])?)?;
        if choice.has("graphs") {
            launches::building(&Cpu::new())?;
        }
    }
    if choice.has("gpu") {
        match Gpu::new() {
            Ok(exec) => on_the_gpu(&choice, &exec)?,
            Err(cause) => println!("\nNo GPU benchmarks: {cause}"),
        }
    }
    Ok(())
}

fn on_the_gpu(choice: &Choice, exec: &Gpu) -> wakeline::Result<()> {
    match Peer::cuda(include_str!("peers/cuda.cu"), &[], &[]) {
        Ok(mut peer) => gpu::run(choice, exec, &mut peer)?,
        Err(cause) => println!("\nNothing to set the GPU beside: {cause}"),
    }
    if choice.has("graphs") { launches::building(exec) } else { Ok(()) }
}
