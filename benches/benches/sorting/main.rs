//! Sorts beside rayon, the standard library and CUB. Every side's result is checked.
//!
//! Words after `--` narrow the run: a space (`cpu`, `gpu`), inputs (`random`, `skewed`, `sorted`,
//! `constant`), keys (`u32`, `u64`, `f32`), `keys` or `pairs`, and sizes.

#[path = "../spaces/choice.rs"]
mod choice;
#[path = "../spaces/peer.rs"]
#[expect(dead_code, reason = "there is no OpenMP peer here")]
mod peer;

mod cpu;
mod gpu;
mod inputs;

use choice::Choice;
use peer::Peer;
use wakeline::prelude::*;

const ROUNDS: usize = 5;

fn main() -> wakeline::Result<()> {
    let choice = Choice::from_arguments();
    let spaces = choice.among(&["cpu", "gpu"]);
    if spaces.contains(&"cpu") {
        cpu::run(&choice)?;
    }
    if spaces.contains(&"gpu") {
        let with_peer = |exec| (exec, Peer::cuda(include_str!("cub.cu"), &[], &[]));
        match Gpu::new().map(with_peer) {
            Ok((exec, Ok(mut peer))) => gpu::run(&choice, &exec, &mut peer)?,
            Ok((_, Err(cause))) => println!("\nNothing to set the GPU beside: {cause}"),
            Err(cause) => println!("\nNo GPU benchmarks: {cause}"),
        }
    }
    Ok(())
}
