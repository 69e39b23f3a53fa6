//! Compiles each shader once for each device.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock};

use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::skeleton::Blueprint;
use super::spirv::{self, Features};
use super::vulkan::{Compiled, Device, Memory};

type Cache = HashMap<(Blueprint, Features, usize), &'static OnceLock<Result<Compiled>>, Hasher>;
type Hasher = foldhash::fast::FixedState;

/// A program has a bounded number of blueprints, so nothing is ever evicted.
pub(super) fn compiled(
    device: &'static Device,
    blueprint: Blueprint,
    features: Features,
) -> Result<&'static Compiled> {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    // A device is never freed, so no other gets its address.
    let key = (blueprint, features, std::ptr::from_ref(device).addr());
    let known = lock(&CACHE).get(&key).copied();
    let add = || *lock(&CACHE).entry(key.clone()).or_insert_with(|| Box::leak(Box::default()));
    // Compiled outside the lock, so that other kernels can be launched meanwhile.
    let compiled = known.unwrap_or_else(add).get_or_init(|| {
        let shader = key.0.build(&features)?;
        let tables = spirv::tables(&shader);
        let tables = (!tables.is_empty()).then(|| Memory::constant(device, &tables)).transpose()?;
        let words = spirv::lower(&shader, &features, tables.as_ref().map_or(0, |it| it.address()))?;
        // SAFETY: `lower` gives valid SPIR-V for these features, with no descriptors.
        unsafe { Compiled::new(device, &words, shader, tables) }
    });
    compiled.as_ref().map_err(Clone::clone)
}
