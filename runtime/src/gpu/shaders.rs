//! Compiles each shader once for the process.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock};

use super::skeleton::Blueprint;
use super::spirv::{self, Features};
use super::vulkan::{Compiled, Device};
use crate::Result;
use crate::listen::lock;

type Cache = HashMap<(Blueprint, Features), &'static OnceLock<Result<Compiled>>, Hasher>;
type Hasher = foldhash::fast::FixedState;

/// A program has a bounded number of blueprints, so nothing is ever evicted.
pub(super) fn compiled(
    device: &Device,
    blueprint: Blueprint,
    features: Features,
) -> Result<&'static Compiled> {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    let key = (blueprint, features);
    let known = lock(&CACHE).get(&key).copied();
    let add = || *lock(&CACHE).entry(key.clone()).or_insert_with(|| Box::leak(Box::default()));
    // Compiled outside the lock, so that other kernels can be launched meanwhile.
    let compiled = known.unwrap_or_else(add).get_or_init(|| {
        let shader = key.0.build()?;
        let words = spirv::lower(&shader, &features)?;
        // SAFETY: `lower` gives valid SPIR-V for these features, with no descriptors.
        unsafe { Compiled::new(device, &words, shader.fault_sites) }
    });
    compiled.as_ref().map_err(Clone::clone)
}
