//! Properties from the literature on runtime verification, each as one assertion.
//!
//! Each comes with a log of any length that satisfies it, a few events that break it when they are added to that
//! log, and a hand-written loop that decides the same. The tests compare the two verdicts, and the benchmark
//! `catalogue` compares their speed. Each module names the source of its properties.

#![expect(clippy::unit_arg, reason = "`note` takes any statement")]

pub mod auctions;
pub mod bank;
mod collections;
pub mod files;
pub mod locks;
mod property;
pub mod protocols;
mod raft;
mod sessions;

pub use property::{Case, Property, Variation};

/// The whole catalogue.
pub fn properties() -> Vec<Property> {
    let groups = [
        sessions::properties,
        files::properties,
        collections::properties,
        locks::properties,
        auctions::properties,
        bank::properties,
        raft::properties,
        protocols::properties,
    ];
    groups.into_iter().flat_map(|group| group()).collect()
}
