//! The execution spaces beside rayon, OpenMP and CUDA. Every side's result is checked.
//!
//! Words after `--` narrow the run: a space (`cpu`, `gpu`), parts (`kernels`, `closures`,
//! `launches`, `copies`, `graphs`), cases (`triad`, `dot`, ..) and sizes.

#[path = "../../../examples/common/csr.rs"]
mod csr;
#[path = "../../../examples/cg/solver.rs"]
mod solver;

mod case;
mod peer;

mod kernels;
mod rayon_peer;

mod duel;
mod launches;

mod cpu;
mod gpu;

use peer::Peer;
use wakeline::prelude::*;

const ROUNDS: usize = 5;
const KERNELS: [&str; 6] = ["triad", "dot", "scan", "stencil", "sparse", "histogram"];
const SPACES: [&str; 2] = ["cpu", "gpu"];
const PARTS: [&str; 5] = ["kernels", "closures", "launches", "copies", "graphs"];

struct Choice(Vec<String>);

impl Choice {
    /// The words of `all` that were given, or all of them if none was.
    fn among<'a>(&self, all: &[&'a str]) -> Vec<&'a str> {
        let given: Vec<_> =
            all.iter().copied().filter(|word| self.0.iter().any(|it| it == word)).collect();
        if given.is_empty() { all.to_vec() } else { given }
    }

    fn has(&self, word: &str) -> bool {
        self.among(&SPACES).contains(&word) || self.among(&PARTS).contains(&word)
    }

    fn cases<'a>(&self, names: &[&'a str], sizes: &[usize]) -> Vec<(&'a str, usize)> {
        let given: Vec<_> = self.0.iter().filter_map(|word| word.parse().ok()).collect();
        let sizes = if given.is_empty() { sizes } else { &given };
        self.among(names)
            .into_iter()
            .flat_map(|name| sizes.iter().map(move |&n| (name, n)))
            .collect()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let choice = Choice(std::env::args().skip(1).collect());
    if choice.has("cpu") {
        cpu::run(&choice, &mut Peer::openmp()?)?;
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
    match Peer::cuda() {
        Ok(mut peer) => gpu::run(choice, exec, &mut peer)?,
        Err(cause) => println!("\nNothing to set the GPU beside: {cause}"),
    }
    if choice.has("graphs") { launches::building(exec) } else { Ok(()) }
}
