//! Random numbers, written in the kernel language so that one source serves every space.
//!
//! | File | Job |
//! |---|---|
//! | `philox` | turns a counter and a key into four random words |
//! | `box_muller` | turns two random words into two normal numbers |
//! | `rng` | [`Rng`], which counts blocks and hands out their words |

mod box_muller;
mod philox;
mod rng;

pub use rng::Rng;
