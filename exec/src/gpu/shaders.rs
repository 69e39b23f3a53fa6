//! Compiles each shader once for each device.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock};

use wakeline_core::internal::lock;
use wakeline_core::{Error, ErrorKind, Result};

use super::limits::Features;
use super::skeleton::ShaderSpec;
use super::vulkan::{CompiledShader, Device, DeviceMemory};
use super::{probe, spirv};

type Cache =
    HashMap<(ShaderSpec, Features, usize), &'static OnceLock<Result<CompiledShader>>, Hasher>;
type Hasher = foldhash::fast::FixedState;

/// The compiled shader for a specification. A program has a bounded number of those, so the cache
/// never evicts any.
pub(super) fn compiled(
    device: &'static Device,
    spec: ShaderSpec,
    features: Features,
) -> Result<&'static CompiledShader> {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    // A device is never freed, so no other gets its address.
    let key = (spec, features, std::ptr::from_ref(device).addr());
    let known = lock(&CACHE).get(&key).copied();
    let add = || *lock(&CACHE).entry(key.clone()).or_insert_with(|| Box::leak(Box::default()));
    // Compiled outside the lock, so that other kernels can be launched meanwhile.
    let compiled = known.unwrap_or_else(add).get_or_init(|| {
        let shader = key.0.build(&features)?;
        let tables = spirv::tables(&shader);
        let tables =
            (!tables.is_empty()).then(|| DeviceMemory::constant(device, &tables)).transpose()?;
        let words = spirv::lower(&shader, &features)?;
        let local_bytes = shader.local_bytes();
        // SAFETY: `lower` gives valid SPIR-V for these features, with no descriptors.
        unsafe { CompiledShader::new(device, &words, shader, tables) }.map_err(|error| {
            explain(error, local_bytes, |bytes| probe::takes_local_array(device, bytes))
        })
    });
    compiled.as_ref().map_err(Clone::clone)
}

/// Names the driver's limit on local arrays, if a shader that it has refused is over it. Vulkan has
/// no query for that limit and a driver gives no reason, so a binary search finds it.
fn explain(refusal: Error, local_bytes: u64, takes: impl Fn(u64) -> bool) -> Error {
    let (mut taken, mut refused) = (1, local_bytes / 4);
    let is_too_large = refusal.kind() == ErrorKind::Unsupported
        && refused > taken
        && !takes(4 * refused)
        && takes(4 * taken);
    if !is_too_large {
        return refusal;
    }
    while refused - taken > 1 {
        let words = taken.midpoint(refused);
        if takes(4 * words) { taken = words } else { refused = words }
    }
    let message = format!(
        "its local arrays and their copies take {local_bytes} bytes, and this driver allows a thread \
         {} bytes; keep large arrays in the rows of a view",
        4 * taken
    );
    Error::new(ErrorKind::Unsupported, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_the_limit_on_local_arrays_only_if_the_shader_is_over_it() {
        let message = |bytes, limit| {
            let refusal = Error::new(ErrorKind::Unsupported, "no reason");
            explain(refusal, bytes, |bytes| bytes <= limit).to_string()
        };
        for bytes in [15_860, 16_000, 1 << 20] {
            let expected =
                format!("take {bytes} bytes, and this driver allows a thread 15856 bytes");
            assert!(message(bytes, 15_856).contains(&expected));
        }
        for (bytes, limit) in [(0, 15_856), (15_856, 15_856), (16_000, 0)] {
            assert_eq!(message(bytes, limit), "no reason");
        }
    }
}
