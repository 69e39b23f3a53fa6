//! The search: a strategy proposes configurations, and a target gives their outcomes.
//!
//! `tuner` runs the loop and `strategy` chooses the configurations. The default strategy is
//! `guided`, which fits a `gaussian_process` to the `features` of the configurations tried so far.

mod features;
mod gaussian_process;
mod guided;
mod hyperparameters;
mod sampler;
mod strategy;
mod tuner;

pub use strategy::Strategy;
pub use tuner::Tuner;
