//! The programs that Wakeline is set beside, and which of their cases go with each of its own.

use std::collections::HashMap;

use crate::peer::{Peer, Source};

const HEADERS: [Source; 1] = [("inputs.hpp", include_str!("peers/inputs.hpp"))];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    OpenMp,
    Cuda,
    PyTorch,
}

/// The title, the program and the program's case of each peer of the case `name`.
pub fn of(
    name: &'static str,
    is_gpu: bool,
    shape: &[usize],
) -> Vec<(&'static str, Program, &'static str)> {
    use Program::*;
    match (is_gpu, name) {
        // Above this size, the i-j-k order takes minutes.
        (false, "product") if shape.iter().product::<usize>() > 1 << 31 => {
            vec![("OpenMP, i-k-j", OpenMp, "product_ikj")]
        }
        (false, "product") => {
            vec![("OpenMP, i-j-k", OpenMp, "product_ijk"), ("OpenMP, i-k-j", OpenMp, "product_ikj")]
        }
        (false, _) => vec![("OpenMP", OpenMp, name)],
        (true, "softmax") => vec![("PyTorch", PyTorch, name)],
        (true, "matrix_vector") => vec![("cuBLAS", Cuda, name)],
        (true, "transpose") => vec![("a copy", Cuda, "copy"), ("CUDA, the same tiles", Cuda, name)],
        (true, "product") => {
            vec![("cuBLAS", Cuda, name), ("CUDA, the same tiles", Cuda, "product_tiled")]
        }
        (true, "sparse") => vec![("cuSPARSE", Cuda, name)],
        (true, _) => Vec::new(),
    }
}

/// Starts each program when it is first needed.
#[derive(Default)]
pub struct Running(HashMap<Program, Option<Peer>>);

impl Running {
    /// Gives `None` for a program that cannot run here, and says why the first time.
    pub fn get(&mut self, program: Program) -> Option<&mut Peer> {
        let start = || {
            let peer = match program {
                Program::OpenMp => Peer::openmp(include_str!("peers/openmp.cpp"), &HEADERS),
                Program::Cuda => {
                    Peer::cuda(include_str!("peers/cuda.cu"), &HEADERS, &["-lcublas", "-lcusparse"])
                }
                Program::PyTorch => Peer::python(include_str!("peers/softmax.py")),
            };
            peer.inspect_err(|cause| eprintln!("Skipping {program:?}: {cause}")).ok()
        };
        self.0.entry(program).or_insert_with(start).as_mut()
    }
}
