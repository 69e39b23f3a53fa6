//! Builds one peer from the C++ of the chosen groups.

use std::io;

use crate::peer::{Peer, Source};

const HEADERS: [Source; 6] = [
    ("cuda.cuh", include_str!("peers/cuda.cuh")),
    ("openmp.hpp", include_str!("peers/openmp.hpp")),
    ("data.hpp", include_str!("peers/data.hpp")),
    ("reduce.cuh", include_str!("peers/reduce.cuh")),
    ("reduce.hpp", include_str!("peers/reduce.hpp")),
    ("random.hpp", include_str!("../applications/peers/random.hpp")),
];

#[derive(Clone, Copy)]
pub enum Language {
    OpenMp,
    Cuda,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenMp => "OpenMP",
            Self::Cuda => "CUDA",
        }
    }

    pub fn start(self, groups: &[&str], is_fast: bool) -> io::Result<Peer> {
        let source = [&[include_str!("peers/main.cpp")], groups].concat().join("\n");
        match self {
            Self::OpenMp => {
                Peer::openmp_at(if is_fast { "-Ofast" } else { "-O3" }, &source, &HEADERS)
            }
            Self::Cuda => {
                let mut flags = vec!["--extended-lambda"];
                flags.extend(is_fast.then_some("--use_fast_math"));
                Peer::cuda(&source, &HEADERS, &flags)
            }
        }
    }
}
