//! Sorts on lesser devices, and their temporary memory.

use std::sync::Arc;

use wakeline_core::{ErrorKind, Result};
use wakeline_kernel::{Element, Number};
use wakeline_trace::record;

use super::storage;
use crate::gpu::injection_tests::limited;
use crate::gpu::limits::Limits;
use crate::gpu::tuning::*;
use crate::gpu::vulkan::REFUSALS;
use crate::prelude::*;

/// Sorts keys of which each comes about twice, with `value` of their positions.
fn check<K: Number + Ord, V: Element + PartialEq>(
    exec: &Gpu,
    len: u64,
    value: fn(u64) -> V,
) -> Result<()> {
    let key = |at: u64| (at % len.div_ceil(2)).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20;
    let mut pairs = Vec::from_iter((0..len).map(|at| (key(at).cast::<K>(), value(at))));
    let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let (keys, values) = (exec.view_from("keys", &keys)?, exec.view_from("values", &values)?);
    exec.sort_by_key("", &keys, &values)?;
    pairs.sort_by_key(|pair| pair.0);
    assert!(keys.to_vec()?.into_iter().zip(values.to_vec()?).eq(pairs), "{len}");
    Ok(())
}

fn least(limits: &mut Limits) {
    (limits.workgroup_size, limits.shared_bytes, limits.workgroups) = (128, 16 << 10, 7);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_device_with_no_subgroups_sorts() -> Result<()> {
    let exec = limited(|limits| limits.has_subgroups = false)?;
    let lens = [31, 32, 33, 127, 129, 1023, 1024, 1025, 4097, 9000];
    lens.into_iter().try_for_each(|len| check::<i32, _>(&exec, len, |at| at as u32))
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_device_with_the_least_limits_sorts() -> Result<()> {
    for hides_subgroups in [false, true] {
        let exec = limited(|limits| {
            least(limits);
            limits.has_subgroups &= !hides_subgroups;
            (limits.features.storage_8, limits.features.storage_16) = (false, false);
        })?;
        // The last has more tiles than groups.
        for len in [200, 513, MIN_KEYS_FOR_LONG_TILES - 1] {
            check::<u16, _>(&exec, len, |at| [at as u8, (at >> 8) as u8, (at >> 16) as u8])?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn longer_tiles_sort() -> Result<()> {
    let exec = Gpu::new()?;
    check::<u32, _>(&exec, MIN_KEYS_FOR_MEDIUM_TILES + 1, |at| at as u32)?;
    check::<u8, _>(&exec, MIN_KEYS_FOR_LONG_TILES + 1, |at| at as u32)
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_sort_with_no_room_for_its_storage_loses_nothing() -> Result<()> {
    let (exec, given) = (Gpu::new()?, Vec::from_iter((0..20_000_u32).rev()));
    let (keys, values) = (exec.view_from("keys", &given)?, exec.view_from("values", &given)?);
    REFUSALS.set(2);
    let error = exec.sort_by_key("refused", &keys, &values).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    let message = error.to_string();
    assert!(message.starts_with("cannot launch \"refused\": a sort needs "), "{message}");
    assert!(message.contains("bytes of temporary storage: the GPU is out of memory"), "{message}");

    let small = limited(|limits| limits.allocation_bytes = 79_999)?;
    let trace =
        record(|| assert_eq!(small.sort("", &keys).unwrap_err().kind(), ErrorKind::OutOfMemory));
    assert_eq!(trace.len(), 0);
    assert!(keys.to_vec()? == given && values.to_vec()? == given);
    exec.sort_by_key("granted", &keys, &values)?;
    assert!(values.to_vec()?.into_iter().eq(0..20_000));
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn only_a_bounded_amount_of_storage_is_kept() -> Result<()> {
    let exec = Gpu::new()?;
    let allocate = |bytes| exec.allocate_block(crate::gpu::vulkan::Heap::Device, bytes);
    let mut kept = storage::Kept::new();
    let block = |kept: &mut storage::Kept, instance, bytes| -> Result<_> {
        let [block] = storage::reuse_or_allocate(kept.take(instance), [bytes], allocate)?;
        kept.keep(instance, block.iter().cloned().collect());
        Ok(Arc::downgrade(&block.expect("its size is not zero")))
    };
    let large = block(&mut kept, 0, SMALL_SORT_BYTES + 1)?;
    assert!(block(&mut kept, 0, SMALL_SORT_BYTES / 2)?.ptr_eq(&large));
    let small = block(&mut kept, 0, 100)?;
    assert_eq!(large.strong_count(), 0);
    for other in 1..=MAX_INSTANCES_WITH_SORT_STORAGE as u32 {
        assert_eq!(small.strong_count(), 1);
        block(&mut kept, other, 100)?;
    }
    assert_eq!(small.strong_count(), 0);
    Ok(())
}
